from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.zones import Protocol
from lungline.core.errors import LunglineError
from lungline.core.inference.assessment import assess
from lungline.core.live.findings import analysis_of
from lungline.core.live.guide import BREATH_S, Guide, Route
from lungline.core.live.quality import Advice
from tests.live.test_findings import AIR, FPS, HIGH, LOW, POINT, Scan

ZONES, POINTS, BREATH = Protocol.BLUE.zones, {Finding.B_LINES: POINT}, int(BREATH_S * FPS)


class Bedside(Scan):
    def __init__(self, zones=ZONES, automatic=True):
        super().__init__()
        self.moves = []
        self.guide = Guide(self.moves.append, Route(zones, next(iter(zones), None)))
        self.guide.automatic = automatic

    def added(self):
        self.guide.follow(self.findings, POINTS)

    def press(self):
        self.guide.capture(self.findings.stretch)
        return self

    @property
    def clips(self):
        return [(m.route.zone and m.route.zone.code, len(m.shots)) for m in self.moves if m.shots]

    @property
    def zone(self):
        return self.guide.route.zone.code


def test_a_breath_is_captured_once_and_only_a_lift_moves_on():
    scan = Bedside().show(LOW, BREATH - 1)
    assert not scan.clips
    assert scan.show(LOW, 20 * FPS).clips == [("R1", BREATH)]
    assert scan.show(LOW, 3 * FPS, advice=Advice.NO_PLEURA).show(AIR, 3).show(LOW).zone == "R1"
    assert scan.show(AIR, FPS // 2).zone == "R2"
    assert scan.show(AIR, 9 * FPS).show(LOW, FPS).show(AIR, 2 * FPS).zone == "R2"


def test_the_search_for_a_window_is_left_out_unless_it_showed_a_finding():
    assert Bedside().show(LOW, 40, advice=Advice.HOLD_STILL).show(LOW, 99).clips == [("R1", BREATH)]
    scan = Bedside().show(HIGH, 40, advice=Advice.HOLD_STILL).show(LOW, 99)
    assert scan.clips == [("R1", 40 + BREATH)]


def test_a_poor_or_frozen_picture_is_never_captured_by_itself():
    scan = Bedside()
    for _ in range(12):
        scan.show(LOW, 10).show(LOW, 10, advice=Advice.TOO_DARK)
    assert not scan.show(LOW, 9 * FPS, repeat=True).clips


def test_a_second_press_neither_fills_the_next_zone_nor_replaces_a_clip():
    scan = Bedside(automatic=False).show(LOW, 2 * FPS).press()
    with pytest.raises(LunglineError, match="saved already"):
        scan.show(LOW, 3).press()
    seen = scan.findings.stretch
    scan.show(AIR, FPS)
    for shots in (seen, scan.findings.stretch):
        with pytest.raises(LunglineError, match="nothing to save"):
            scan.guide.capture(shots)
    scan.guide.repeat(scan.findings)
    with pytest.raises(LunglineError, match="to replace"):
        scan.show(LOW, 2 * FPS).press()
    assert scan.clips == [("R1", 2 * FPS)]
    assert [zone for zone, _ in scan.show(LOW, 2 * FPS).press().clips] == ["R1", "R1"]


def test_after_next_zone_a_clip_has_none_of_the_last():
    scan = Bedside(zones=()).show(HIGH, 2 * FPS)
    scan.guide.skip(scan.findings)
    assert scan.show(LOW, 30).press().clips == [(None, 30)]


def test_a_view_that_is_refused_can_be_saved_by_hand():
    scan = Bedside().show(AIR, 2 * FPS).show(AIR, 5 * FPS, advice=Advice.NO_PLEURA)
    assert not scan.clips
    assert scan.press().clips == [("R1", 5 * FPS)]


def test_skipped_zones_stay_empty_and_the_last_zone_needs_no_lift():
    scan = Bedside()
    for _ in ZONES[1:]:
        scan.guide.skip(scan.findings)
    assert not scan.show(LOW, BREATH + FPS).guide.route.is_over
    assert scan.show(LOW, BREATH).guide.route.is_over
    assert scan.clips == [("L3", BREATH)]


@given(
    st.lists(
        st.tuples(st.sampled_from([HIGH, LOW, AIR]), st.integers(1, 70), st.booleans()), max_size=6
    )
)
def test_no_frame_is_in_two_zones_and_a_press_saves_the_call_on_the_screen(steps):
    scan = Bedside()
    for p, frames, pressed in steps:
        shown, before = scan.show(p, frames).read().call, len(scan.clips)
        with suppress(LunglineError):
            pressed and scan.press()
        if len(scan.clips) > before:
            assert assess(analysis_of(scan.moves[-1].shots, POINTS), POINTS).b_lines == shown
    placed = {(shot.time_s, move.route.zone) for move in scan.moves for shot in move.shots}
    assert len(placed) == len(dict(placed))
