from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.alterations import ALTERATIONS
from benchmarks.beam import displacement
from lungline.core.media.beam import Beam, BeamKind
from lungline.core.media.beam_finder import average, find_beam, find_scans
from lungline.core.media.clip import open_clip
from lungline.core.simulation.not_ultrasound import draw_desktop, draw_noise, draw_photo
from lungline.core.simulation.screen import ScannerScreen
from tests.media.scans import CONVEX, CROPPED, LINEAR, SECTOR, overlap, scans, shadow

BEAMS = {"convex": CONVEX, "sector": SECTOR, "linear": LINEAR, "cropped": CROPPED}
# Each beam line fades to black at a depth of its own, as aerated lung does.
REACH = 0.7 + 0.2 * np.sin(np.linspace(0, 9, 96))
FADING = np.clip(1 - (np.linspace(0, 1, 96)[:, None] / REACH) ** 2, 0, 1) ** 2
each_beam = pytest.mark.parametrize("beam", BEAMS.values(), ids=BEAMS)


def first_second(path):
    with open_clip(path) as clip:
        return [frame.pixels for frame in islice(clip.frames(), 0, 25, 3)]


@each_beam
@pytest.mark.parametrize("count", [1, 4])
def test_the_beam_is_found_in_a_still_or_a_few_frames(beam, count):
    found = find_beam(scans(beam, count))
    assert found.kind == beam.kind
    assert overlap(found.mask(), beam.mask()) > 0.95


def test_the_apex_of_a_cropped_fan_is_found_outside_the_picture():
    assert find_beam(scans(CROPPED)).apex == pytest.approx(CROPPED.apex, abs=8)


@each_beam
@pytest.mark.parametrize(
    "shade", [shadow(0.3, 0.5), shadow(0, 0.3), FADING], ids=["rib", "side", "deep"]
)
def test_shadows_and_black_lung_stay_in(beam, shade):
    found = find_beam(scans(beam, shade=shade))
    assert (found.mask() & beam.mask()).sum() > 0.85 * beam.mask().sum()
    assert overlap(found.mask(), beam.mask()) > 0.8


@each_beam
@pytest.mark.parametrize("seed", range(5))
def test_text_scales_and_ecg_are_left_out(beam, seed):
    screen = ScannerScreen(beam.size, seed)
    found = find_beam([screen.around(picture, n / 8) for n, picture in enumerate(scans(beam))])
    left, top = screen.origin
    truth = np.zeros_like(found.mask())
    truth[top : top + beam.size[1], left : left + beam.size[0]] = beam.mask()
    assert overlap(found.mask(), truth) > 0.92


def test_a_white_page_around_the_beam_is_backdrop():
    pictures = [np.where(CONVEX.mask()[..., None], p, np.uint8(255)) for p in scans(CONVEX)]
    assert overlap(find_beam(pictures).mask(), CONVEX.mask()) > 0.95


def test_a_fan_with_both_sides_cropped_away_is_known_by_its_grain():
    fan = Beam.fan((300, 300), apex=(150, -240), half_angle_rad=0.7, near=230, far=580)
    assert find_beam(scans(fan)).kind is BeamKind.CONVEX
    assert find_beam(scans(Beam.whole((300, 300)))).kind is BeamKind.LINEAR


def test_a_region_picks_one_of_two_scans():
    pictures = [np.hstack(pair) for pair in zip(scans(CONVEX), scans(LINEAR), strict=True)]
    assert find_beam(pictures, region=(0, 0, 400, 300)).kind is BeamKind.CONVEX
    assert find_beam(pictures, region=(400, 0, 900, 300)).corners[0] == pytest.approx(
        (490, 20), abs=3
    )


@each_beam
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_scan_is_read_from_its_probe(beam, turns):
    upright = scans(beam)
    turned = [np.ascontiguousarray(np.rot90(picture, -turns)) for picture in upright]
    found = find_beam(turned)
    assert (found.turns, found.doubtful) == (turns, False)
    expected = find_beam(upright).rectify(upright[0])
    assert cv2.absdiff(found.rectify(turned[0]), expected).mean() < 3


@pytest.mark.parametrize("join", [np.hstack, np.vstack])
@pytest.mark.parametrize("pair", [(CONVEX, LINEAR), (SECTOR, SECTOR), (CROPPED, CROPPED)])
def test_two_scans_are_found_in_their_order(join, pair):
    pictures = [join(panes) for panes in zip(*map(scans, pair), strict=True)]
    first, second = (beam.mask() for beam in pair)
    truths = join([first, second & False]), join([first & False, second])
    for found, truth in zip(find_scans(average(pictures)).beams, truths, strict=True):
        assert overlap(found.mask(), truth) > 0.92


def test_there_is_no_beam_without_echoes():
    black = np.zeros((300, 400, 3), np.uint8)
    assert find_beam([]) is None
    assert find_beam([black]) is None
    assert find_beam([black + 90]) is None
    lettered = cv2.putText(black.copy(), "FROZEN  C5-2", (60, 150), 0, 0.6, (255, 255, 255))
    assert find_beam([lettered]) is None


@pytest.mark.parametrize(
    ("width", "depth", "is_beam"), [(30, 300, False), (75, 300, True), (32, 32, False)]
)
def test_a_patch_is_a_beam_only_if_a_probe_could_make_it(width, depth, is_beam):
    patch = Beam.rectangle((400, 300), (180, 0, 180 + width, depth))
    assert (find_beam(scans(patch)) is not None) == is_beam


@given(
    st.sampled_from([draw_noise, draw_desktop, draw_photo]),
    st.integers(1, 300),
    st.integers(1, 200),
    st.integers(0, 1000),
)
def test_any_picture_gives_a_usable_beam_or_none(draw, width, height, seed):
    picture = np.ascontiguousarray(draw((300, 200), np.random.default_rng(seed))[:height, :width])
    beam = find_beam([picture])
    assert beam is None or beam.rectify(picture).shape == (96, 96, 3)


@pytest.mark.parametrize(
    ("file", "kind", "inside", "outside"),
    [
        ("screens/lung-b-lines-confluent-b-lines.mp4", "convex", (0.5, 0.8), (0.91, 0.91)),
        ("screens/rv-dilation-psax-d-sign.mp4", "sector", (0.5, 0.6), (0.5, 0.94)),
        ("screens/sonosite-anon-eye1-video.mp4", "linear", (0.58, 0.25), (0.22, 0.93)),
        ("screens/interson-image.jpg", "linear", (0.48, 0.3), (0.97, 0.5)),
        ("pocus/Pneu_Avi_Video_001.mp4", "convex", (0.3, 0.5), (0.5, 0.95)),
    ],
)
def test_real_screens_keep_the_scan_and_lose_the_rest(public_data, file, kind, inside, outside):
    beam = find_beam(first_second(public_data / file))
    assert beam.kind == kind
    assert beam.contains(*np.multiply(inside, beam.size))
    assert not beam.contains(*np.multiply(outside, beam.size))


@pytest.mark.parametrize("name", ALTERATIONS)
def test_a_real_beam_does_not_move_when_the_clip_is_altered(public_data, name):
    assert displacement(first_second(public_data / "blues/patient_10_L2.mp4"), name) < 0.03
