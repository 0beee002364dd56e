import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.clinical.calls import call
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.inference.analysis import Analysis, FrameResult
from lungline.core.inference.views import View
from lungline.core.live.findings import HOLD_S, RECENT_S, Findings
from lungline.core.live.quality import Advice
from lungline.core.live.recording import Shot
from tests.findings import MODELLED

FPS = 20
POINT = OperatingPoint(0.5, 3)
HIGH, LOW, AIR = 0.9, 0.1, None


class Scan:
    def __init__(self):
        self.findings, self.results = Findings(), []

    def show(self, p, frames=1, *, repeat=False, lost=0, advice=None):
        advice = advice or (Advice.NO_CONTACT if p is AIR else Advice.GOOD)
        moving_s = 0 if repeat or advice is Advice.NO_CONTACT else 1 / FPS
        for _ in range(frames):
            number, view = len(self.results), View.NO_CONTACT if p is AIR else View.LUNG
            result = FrameResult(
                number, number / FPS, repeat, lost > 0, None, view, dict.fromkeys(MODELLED, p or 1)
            )
            self.results.append(result)
            self.findings.add(Shot(result, b"", lost, advice, moving_s))
            self.added()
        return self

    def added(self):
        pass

    def read(self, finding=Finding.B_LINES, point=POINT):
        return self.findings.read({finding: point})[finding]


def test_the_current_run_counts_up_to_a_positive():
    scan = Scan().show(LOW, 20).show(HIGH, 2)
    assert (scan.read().run, scan.read().needed, scan.read().call.positive) == (2, 3, False)
    assert scan.show(HIGH).read().call.positive


def test_repeats_neither_extend_nor_break_a_run():
    scan = Scan().show(LOW, 20).show(HIGH).show(HIGH, 5, repeat=True).show(HIGH)
    assert (scan.read().run, scan.read().call.positive) == (2, False)
    assert scan.show(HIGH, 60, repeat=True).show(HIGH).read().call.positive


def test_a_scanner_frozen_from_the_start_gives_no_call():
    found = Scan().show(HIGH).show(HIGH, 400, repeat=True).read()
    assert (found.call.positive, found.call.message) == (None, "The picture is frozen.")


def test_freezing_keeps_the_finding_on_screen_in_bounded_memory():
    scan = Scan().show(HIGH, 20).show(HIGH, 60 * FPS, repeat=True)
    assert scan.read().call.positive
    assert len(scan.findings.recent) <= RECENT_S * FPS + 1


def test_a_dropped_frame_breaks_a_run_even_while_frozen():
    scan = Scan().show(LOW, 20).show(HIGH, 2).show(HIGH, lost=1).show(HIGH)
    assert (scan.read().run, scan.read().call.positive) == (2, False)
    scan.show(HIGH, 40, repeat=True).show(HIGH, repeat=True, lost=1).show(HIGH)
    assert (scan.read().run, scan.read().call.positive) == (1, False)


def test_no_negative_when_most_frames_were_dropped():
    scan = Scan()
    for _ in range(6):
        scan.show(LOW, lost=15).show(LOW, 9)
    assert scan.read().call.positive is None
    assert "dropped" in scan.read().call.message


def test_a_positive_stays_with_its_age_while_its_run_is_on_the_trace():
    scan = Scan().show(HIGH, 3).show(LOW, 9 * FPS)
    assert scan.read().call.positive
    assert np.isclose(scan.read().seen_s_ago, 9)
    assert scan.show(LOW, FPS).read().call.positive is False


def test_lifting_the_probe_holds_the_finding_then_clears_it():
    scan = Scan().show(HIGH, 40).show(AIR, 2 * FPS)
    assert (scan.read().call.positive, scan.read().held, scan.read().run) == (True, True, 0)
    found = scan.show(AIR, int(HOLD_S * FPS)).read()
    assert found.call.positive is None
    assert "not in contact" in found.call.message


def test_the_next_zone_does_not_inherit_a_finding():
    assert Scan().show(HIGH, 40).show(AIR, 25).show(LOW, 20).read().call.positive is False
    scan = Scan().show(HIGH, 40)
    scan.findings.next_zone()
    assert scan.show(LOW, 20).read().call.positive is False


def test_consolidation_counts_frames_in_the_last_three_seconds():
    scan, point = Scan(), OperatingPoint(0.5, 10)
    for _ in range(9):
        scan.show(HIGH).show(LOW, 3)
    found = scan.read(Finding.CONSOLIDATION, point)
    assert (found.run, found.needed, found.call.positive) == (9, 10, False)
    assert scan.show(HIGH).read(Finding.CONSOLIDATION, point).call.positive
    assert scan.show(LOW, 3 * FPS).read(Finding.CONSOLIDATION, point).run == 0


@given(
    st.lists(
        st.tuples(st.sampled_from([HIGH, LOW, AIR]), st.booleans(), st.booleans()), max_size=15
    ),
    st.sampled_from(list(MODELLED)),
)
def test_one_zone_gets_the_call_that_its_clip_would(frames, finding):
    scan = Scan().show(LOW, 12)
    for p, repeat, dropped in frames:
        scan.show(p, repeat=repeat, lost=int(dropped))
    clip = Analysis.from_results(scan.results, {finding: "test"}).trace(finding)
    live, reviewed = scan.read(finding).call, call(finding, clip, POINT)
    assert (live.positive, live.score) == (reviewed.positive, reviewed.score)
