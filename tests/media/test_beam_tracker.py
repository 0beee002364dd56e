from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lungline.core.media.area.watch import echoes_overrun
from lungline.core.media.beam import Beam
from lungline.core.media.beam_tracker import MAX_HELD, BeamTracker
from lungline.core.media.frame import Frame
from lungline.core.simulation.camera import Camera, add_light, draw_glare
from lungline.core.simulation.not_ultrasound import draw_desktop, draw_photo
from lungline.core.simulation.screen import ScannerScreen
from tests.media.scans import CONVEX, CROPPED, LINEAR, SECTOR, SIZE, overlap, scans, shadow

FPS = 16
BLACK = np.zeros((300, 400, 3), np.uint8)
DEEPER = Beam.fan(SIZE, apex=(200, -25), half_angle_rad=0.52, near=55, far=305)
NARROW = Beam.rectangle(SIZE, (135, 20, 265, 280))


@cache
def second(beam):
    return scans(beam) * (FPS // 4)


def timed(pictures):
    return [Frame(index, index / FPS, pixels) for index, pixels in enumerate(pictures)]


def beams_of(pictures, **options):
    return [beam for _, beam in BeamTracker(**options).track(timed(pictures))]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, FPS)), max_size=5))
def test_every_frame_comes_out_once_in_order_with_a_beam_of_its_size(parts):
    kinds = [[BLACK] * FPS, second(CONVEX), second(LINEAR), second(CROPPED)]
    frames = timed([picture for kind, count in parts for picture in kinds[kind][:count]])
    tracked = list(BeamTracker().track(frames))
    assert [frame for frame, _ in tracked] == frames
    assert all(beam is None or beam.size == f.pixels.shape[1::-1] for f, beam in tracked)


def test_only_the_first_second_of_pictures_is_held_back():
    tracker = BeamTracker()
    counts = [len(tracker.push(frame)) for frame in timed([BLACK] * 3 + second(CONVEX) * 2)]
    assert counts == [1] * 3 + [0] * FPS + [FPS + 1] + [1] * (FPS - 1)


def test_a_stopped_clock_does_not_hold_frames_for_ever():
    tracker = BeamTracker()
    released = [tracker.push(Frame(n, 0.0, second(CONVEX)[0])) for n in range(MAX_HELD)]
    assert len(released[-1]) == MAX_HELD


@pytest.mark.parametrize(
    ("before", "after"),
    [(CONVEX, LINEAR), (LINEAR, CONVEX), (CONVEX, DEEPER), (DEEPER, CONVEX), (LINEAR, NARROW)],
    ids=["to linear", "to convex", "deeper", "shallower", "deeper linear"],
)
def test_a_new_depth_or_probe_is_followed_within_a_second(before, after):
    beams = beams_of(second(before) * 2 + second(after))
    assert overlap(beams[2 * FPS - 1].mask(), before.mask()) > 0.95
    assert overlap(beams[-1].mask(), after.mask()) > 0.95


def test_a_new_picture_size_starts_afresh():
    beams = beams_of(second(CONVEX) * 2 + second(CROPPED))
    assert overlap(beams[2 * FPS].mask(), CROPPED.mask()) > 0.95


@pytest.mark.parametrize("beam", [CONVEX, LINEAR], ids=["convex", "linear"])
@pytest.mark.parametrize(
    "shade", [shadow(0, 0.4, 0), shadow(0, 1, 0.08), 0], ids=["half off", "lifted", "black"]
)
def test_losing_contact_does_not_move_the_beam(beam, shade):
    assert len(set(beams_of(second(beam) * 2 + scans(beam, shade=shade) * 8 + second(beam)))) == 1


@pytest.mark.parametrize(
    "opening",
    [scans(CONVEX, 1, shadow(0, 1, 0.05))[0], draw_desktop(SIZE, np.random.default_rng(1))],
    ids=["probe in air", "desktop"],
)
def test_a_stream_that_opens_on_something_else_recovers(opening):
    beams = beams_of([opening] * 2 * FPS + second(CONVEX))
    assert overlap(beams[-1].mask(), CONVEX.mask()) > 0.95


def test_a_drawn_beam_is_used_at_once_and_follows_the_resolution():
    tracker = BeamTracker(LINEAR)
    assert tracker.push(Frame(0, 0.0, second(CONVEX)[0]))[0][1] == {0: LINEAR}
    assert tracker.push(Frame(1, 0.1, BLACK[::2, ::2]))[0][1][0] == LINEAR.resized((200, 150))


@pytest.mark.parametrize(("beam", "seed"), [(CONVEX, 0), (LINEAR, 1), (CROPPED, 2), (SECTOR, 3)])
def test_the_beam_follows_a_hand_held_camera_without_a_new_fit(beam, seed):
    rng, screen = np.random.default_rng(seed), ScannerScreen(beam.size, seed)
    shown = [screen.around(picture) for picture in second(beam) * 3]
    camera = Camera(shown[0].shape[1::-1], draw_photo((640, 480), rng), rng)
    inset = np.array([[1, 0, screen.origin[0]], [0, 1, screen.origin[1]], [0, 0, 1]])
    pictures, truths = [], []
    for picture in shown:
        pictures.append(camera.film(picture))
        truths.append(camera.moved @ camera.matrix @ inset)
        camera.shake(2)
    found = beams_of(pictures)
    errors = [beam.distance_to(each, truth) for each, truth in zip(found, truths, strict=True)]
    assert max(errors) < 0.04
    assert np.ptp(errors) < 0.005
    assert len({each.steady for each in found}) == 1
    assert not found[0].doubtful


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("panel", [0, 40])
def test_glare_is_taken_off_the_scan_whatever_the_shade_of_the_panels_beside_it(seed, panel):
    clean = scans(CONVEX, shade=shadow(0.3, 0.6))
    for picture in clean:
        picture[:, :20] = picture[:, 380:] = picture[285:] = panel
    glare = draw_glare(SIZE, np.random.default_rng(seed))
    frame, _ = next(BeamTracker().track(timed([add_light(p, glare, 1) for p in clean])))
    assert cv2.absdiff(frame.pixels, clean[0])[CONVEX.mask()].mean() < 2.5


def test_a_grey_backdrop_around_a_darker_scan_is_not_taken_for_glare():
    dark = scans(CONVEX, shade=shadow(0.3, 0.6))
    frames = timed([np.where(CONVEX.mask()[..., None], p, np.uint8(45)) for p in dark])
    assert next(BeamTracker().track(frames))[0] is frames[0]


def test_the_live_one_of_two_scans_is_followed_as_the_scanner_switches():
    live, frozen = second(CONVEX) * 2, second(CONVEX)[:1] * 2 * FPS
    parts = [(live, frozen), (frozen, live), (frozen, frozen), (live, live)]
    pictures = [np.hstack(pair) for part in parts for pair in zip(*part, strict=True)]
    places = [list(panes) for _, panes in BeamTracker().track_panes(timed(pictures))]
    assert places[0] == [0]
    assert places[2 * FPS - 1 :: 2 * FPS] == [[0], [1], [1], [0, 1]]


def test_a_second_scan_that_appears_later_is_found():
    left = second(CONVEX)
    pictures = [np.hstack([p, BLACK]) for p in left * 2] + [
        np.hstack([left[0], p]) for p in left * 2
    ]
    assert beams_of(pictures)[-1].apex[0] == pytest.approx(600, abs=8)


def test_live_echoes_that_the_fit_leaves_out_make_it_doubtful():
    greys = [np.hstack([picture, picture])[..., 0] for picture in scans(LINEAR, 8)]
    left, right, half = (
        Beam.rectangle((800, 300), (x0, 20, x1, 280))
        for x0, x1 in ((90, 310), (490, 710), (90, 220))
    )
    assert not echoes_overrun([left, right], greys, filmed=False)
    assert echoes_overrun([left], greys, filmed=False)
    assert echoes_overrun([half, right], greys, filmed=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_scrolling_ecg_is_neither_a_missed_scan_nor_a_moving_camera(seed):
    screen = ScannerScreen(CROPPED.size, seed)
    (beam,) = set(beams_of([screen.around(p, n / FPS) for n, p in enumerate(second(CROPPED) * 2)]))
    assert (beam.doubtful, beam.pose) == (False, None)
