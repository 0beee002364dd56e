from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.alterations import recompress
from lungline.core.inference import marks as module
from lungline.core.inference.analyser import StreamAnalyser, analyse_frames
from lungline.core.inference.marks import MarkEraser, find_marks
from lungline.core.inference.models import shipped_models
from lungline.core.media.beam import Beam
from lungline.core.media.clip import open_clip
from lungline.core.media.infill import Infill
from lungline.core.simulation import marks
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene

WHITE = (240, 240, 240)
FAN = Beam.fan((350, 350), apex=(175, -110), half_angle_rad=0.55, near=115, far=455)


def dotted(pixels):
    for top in range(8, 350, 11):
        pixels[top : top + 3, 170:173] = WHITE


MARKS = {
    "thin": lambda pixels: cv2.line(pixels, (175, 10), (175, 349), (150, 150, 150), 1),
    "dotted": dotted,
    "cursor": lambda pixels: cv2.line(pixels, (190, 10), (260, 340), (255, 220, 0), 2, cv2.LINE_AA),
    "caliper": lambda pixels: cv2.drawMarker(pixels, (150, 190), (0, 255, 0), thickness=2),
    "text": lambda pixels: cv2.putText(pixels, "ROE, JANE", (100, 220), 0, 0.8, WHITE, 2),
}


@pytest.fixture(scope="module")
def clear_lung(public_data):
    with open_clip(public_data / "blues/patient_10_L1.mp4") as clip:
        return list(islice(clip.frames(), 10))


def marked(frames, draw, start=0):
    copies = [replace(frame, pixels=frame.pixels.copy()) for frame in frames]
    for frame in copies[start:]:
        draw(frame.pixels)
    return copies


def erased(frames, beam=FAN):
    eraser = MarkEraser()
    return [eraser.erase(frame, beam).pixels for frame in frames]


def scores(frames):
    return np.array(list(analyse_frames(frames, beam=FAN, boxes=False).p.values()))


def far_off(pixels, clean):
    return np.count_nonzero(cv2.absdiff(pixels, clean).max(axis=2) > 40)


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("start", [0, 4])
def test_a_mark_is_erased_from_the_first_frame_that_shows_it(clear_lung, mark, start):
    drawn = marked(clear_lung, MARKS[mark], start)
    ink = far_off(drawn[-1].pixels, clear_lung[-1].pixels)
    left = [far_off(a, b.pixels) for a, b in zip(erased(drawn), clear_lung, strict=True)]
    assert max(left) < 0.1 * ink


@pytest.mark.parametrize("mark", ["thin", "dotted", "text"])
@pytest.mark.parametrize("length", [1, 10], ids=["still", "clip"])
def test_marked_lung_scores_as_the_clean_lung_does(clear_lung, mark, length):
    clean = clear_lung[:length]
    assert np.abs(scores(marked(clean, MARKS[mark])) - scores(clean)).max() < 0.1


def test_a_compressed_line_is_erased_with_its_halo(clear_lung):
    clean = recompress([frame.pixels for frame in clear_lung]).pictures
    drawn = recompress([frame.pixels for frame in marked(clear_lung, MARKS["cursor"])]).pictures
    after = erased([replace(f, pixels=p) for f, p in zip(clear_lung, drawn, strict=True)])
    assert far_off(after[-1], clean[-1]) < 0.05 * far_off(drawn[-1], clean[-1])


def test_echoes_come_back_as_soon_as_a_mark_goes(clear_lung):
    frames = marked(clear_lung[:4], MARKS["text"]) + clear_lung[4:]
    assert np.array_equal(erased(frames)[4][200:225], clear_lung[4].pixels[200:225])


@pytest.mark.parametrize("painter", [marks.line, marks.caliper, marks.text])
def test_marks_of_any_kind_place_and_colour_are_found(clear_lung, painter):
    rng, clean, missed = np.random.default_rng(1), clear_lung[0].pixels, []
    for _ in range(15):
        pixels = marks.painted(clean, painter(clean.shape[:2], rng), marks.ink_colour(rng))
        plain = (cv2.absdiff(pixels, clean).max(axis=2) > 60) & FAN.mask()
        missed.append((plain & ~find_marks(pixels, FAN).view(bool)).sum() / (plain.sum() + 1))
    assert np.mean(missed) < 0.05


@pytest.mark.parametrize("probe", ["convex", "sector", "linear"])
def test_the_pleura_and_the_thinnest_b_lines_stay(probe):
    clip = simulate(Scene(probe=probe, b_lines=3, b_line_width_mm=1, duration_s=0.5))
    pixels = next(clip.frames()).pixels
    assert not find_marks(pixels, clip.beam).any()
    assert find_marks(pixels, clip.beam, faint_text=True).mean() < 0.01


def test_a_steady_stream_is_seldom_searched(clear_lung, monkeypatch):
    searches = []
    monkeypatch.setattr(
        module, "find_marks", lambda *given: searches.append(1) or find_marks(*given)
    )
    erased(marked(clear_lung, MARKS["dotted"]))
    assert len(searches) == 1


def test_a_stream_and_a_file_agree_on_a_mark_that_comes_late(clear_lung):
    frames = marked(clear_lung, MARKS["thin"], start=4)
    analyser = StreamAnalyser(shipped_models(), FAN, boxes=False)
    live = [list(result.p.values()) for frame in frames for result in analyser.push(frame)]
    np.testing.assert_array_equal(np.float32(live).T, scores(frames))


@pytest.mark.parametrize("seed", range(5))
def test_infill_keeps_nothing_from_its_holes_and_changes_nothing_else(seed):
    rng = np.random.default_rng(seed)
    holes = (rng.random((9, 13)) < 0.3 + 0.2 * seed).view(np.uint8)
    pixels, other = rng.integers(0, 256, (2, 9, 13, 3), np.uint8)
    other[holes == 0] = pixels[holes == 0]
    filled = Infill(holes)(pixels)
    assert np.array_equal(filled, Infill(holes)(other))
    assert np.array_equal(filled[holes == 0], pixels[holes == 0])


def test_infill_carries_a_pleural_line_through_a_cursor():
    pixels, holes = np.zeros((20, 20, 3), np.uint8), np.zeros((20, 20), np.uint8)
    pixels[9], holes[:, 8:12] = 200, 1
    assert np.array_equal(Infill(holes)(pixels), pixels)
