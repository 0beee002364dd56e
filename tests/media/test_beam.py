import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.media.beam import Beam, BeamError, BeamKind
from tests.media.scans import CONVEX, CROPPED, LINEAR, SECTOR, SIZE

SKEWED = Beam.from_corners(SIZE, [(150, 20), (240, 35), (380, 250), (40, 280)])
NARROWING = Beam.from_corners(SIZE, [(60, 20), (340, 30), (300, 280), (90, 270)])
BEAMS = [CONVEX, SECTOR, LINEAR, CROPPED, SKEWED, NARROWING]


def test_the_kind_follows_from_the_corners():
    assert [beam.kind for beam in BEAMS[:3]] == [BeamKind.CONVEX, BeamKind.SECTOR, BeamKind.LINEAR]
    assert CONVEX.apex == pytest.approx((200, -70), abs=0.1)


@given(st.sampled_from(BEAMS), st.floats(0, 1), st.floats(0, 1))
def test_beam_coordinates_survive_a_round_trip(beam, u, v):
    assert beam.from_picture(*beam.to_picture(u, v)) == pytest.approx((u, v), abs=1e-4)


@pytest.mark.parametrize("beam", BEAMS)
def test_the_unit_square_lands_on_the_corners(beam):
    x, y = beam.to_picture([0, 1, 1, 0], [0, 0, 1, 1])
    assert np.column_stack([x, y]) == pytest.approx(np.array(beam.corners), abs=0.01)


def test_a_ray_from_the_apex_becomes_a_column():
    y, x = np.mgrid[:300, :400] + 0.5
    ray = np.abs(np.arctan2(x - 200, y + 70) - 0.26) < 0.02
    rectified = CONVEX.rectify(ray.astype(np.float32))
    centres = (rectified * (np.arange(96) + 0.5)).sum(axis=1) / rectified.sum(axis=1)
    assert centres == pytest.approx(np.full(96, 72), abs=0.4)


def test_what_is_cut_off_is_black_and_the_rest_is_not_dimmed():
    rectified = CROPPED.rectify(np.full((300, 300, 3), 200, np.uint8))
    assert rectified.shape == (96, 96, 3)
    assert not rectified[-1, 0].any()
    assert (rectified[:, 48] == 200).all()
    assert rectified.mean() / 200 == pytest.approx(CROPPED.coverage().mean(), abs=0.01)


def test_nothing_outside_the_window_reaches_the_networks():
    beam = Beam.from_corners(SIZE, CONVEX.corners, window=(100, 0, 300, 300))
    pixels = np.zeros((300, 400), np.uint8)
    pixels[:, :97] = 255
    assert CONVEX.rectify(pixels).any()
    assert not beam.rectify(pixels).any()
    assert not beam.mask()[:, :100].any()
    assert beam.outline()[:, 0].min() == 100


def test_fine_stripes_are_averaged_rather_than_aliased():
    stripes = np.zeros((640, 640), np.uint8)
    stripes[::2] = 200
    assert np.ptp(Beam.whole((640, 640)).rectify(stripes)) <= 2


def test_a_projected_map_is_in_register_and_zero_outside():
    image = np.zeros((12, 12), np.float32)
    image[8, 3] = 1
    picture = CONVEX.project(image)
    y, x = np.unravel_index(picture.argmax(), picture.shape)
    assert (x, y) == pytest.approx(CONVEX.to_picture(3.5 / 12, 8.5 / 12), abs=1.5)
    assert np.array_equal(CONVEX.project(np.ones((12, 12), np.float32)) > 0, CONVEX.mask())


@pytest.mark.parametrize("beam", BEAMS)
def test_a_beam_is_stored_exactly(beam):
    assert Beam.from_dict(json.loads(json.dumps(beam.to_dict()))) == beam


def test_a_resized_beam_covers_the_same_part():
    assert CONVEX.resized((200, 150)).apex == pytest.approx((100, -35), abs=0.1)


@pytest.mark.parametrize(
    "corners",
    [
        [(0, 0), (100, 100), (100, 0), (0, 100)],
        [(10, 10)] * 4,
        [(0, 0), (100, 0), (100, 100)],
        [(0, 0), (100, 0), (100, float("nan")), (0, 100)],
        [(500, 0), (600, 0), (600, 100), (500, 100)],
        "corners",
    ],
)
def test_corners_that_make_no_beam_are_refused(corners):
    with pytest.raises(BeamError):
        Beam.from_corners(SIZE, corners)


@given(st.lists(st.tuples(st.integers(-100, 500), st.integers(-100, 400)), min_size=4, max_size=4))
def test_any_dragged_corners_are_refused_or_usable(points):
    upper, lower = sorted(points, key=lambda p: p[1])[:2], sorted(points, key=lambda p: p[1])[2:]
    try:
        beam = Beam.from_corners(SIZE, sorted(upper) + sorted(lower, reverse=True))
    except BeamError:
        return
    assert np.isfinite(beam.outline()).all()
    assert beam.rectify(np.full((300, 400), 255, np.uint8)).any()


def test_a_picture_of_another_size_is_refused():
    with pytest.raises(BeamError, match="400x300"):
        CONVEX.rectify(np.zeros((100, 100), np.uint8))


POSE = [[0.99, -0.03, 9.0], [0.03, 0.99, -12.0]]


@pytest.mark.parametrize("beam", BEAMS)
def test_a_moved_beam_reads_and_covers_a_picture_that_moved_with_it(beam):
    picture = beam.project(cv2.resize(np.uint8([[40, 200], [250, 90]]), (96, 96)))
    shaken, moved = cv2.warpAffine(picture, np.array(POSE), beam.size), beam.moved(POSE)
    middle = np.s_[12:70, 30:66]
    assert cv2.absdiff(moved.rectify(shaken), beam.rectify(picture))[middle].max() <= 2
    assert (moved.mask() != (shaken > 20)).mean() < 0.01
    assert moved.from_picture(*moved.to_picture(0.2, 0.7)) == pytest.approx((0.2, 0.7))
    assert moved.steady == beam
    half = moved.resized((beam.size[0] // 2, beam.size[1] // 2))
    assert np.multiply(half.to_picture(0.2, 0.7), 2) == pytest.approx(
        moved.to_picture(0.2, 0.7), abs=0.1
    )


def test_a_pose_and_a_doubt_are_stored():
    beam = replace(CONVEX, doubtful=True).moved(POSE)
    assert Beam.from_dict(json.loads(json.dumps(beam.to_dict()))) == beam
