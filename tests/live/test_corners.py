from itertools import permutations

import cv2
import numpy as np
import pytest

from lungline.core.errors import LunglineError
from lungline.core.live.corners import ScreenCorners

ASKEW = [(0.2, 0.1), (0.85, 0.2), (0.8, 0.9), (0.15, 0.75)]


def test_corners_may_be_clicked_in_any_order():
    assert {ScreenCorners.from_clicks(order).points for order in permutations(ASKEW)} == {
        tuple(ASKEW)
    }


def test_a_screen_seen_at_an_angle_comes_back_upright(phantom):
    screen = phantom[0].pixels
    size = screen.shape[1::-1]
    matrix = cv2.getPerspectiveTransform(
        np.float32([(0, 0), (1, 0), (1, 1), (0, 1)] * np.array(size)) - 0.5,
        np.float32(np.array(ASKEW) * (1280, 960)) - 0.5,
    )
    room = cv2.warpPerspective(screen, matrix, (1280, 960), borderValue=(200, 180, 150))
    upright = cv2.resize(ScreenCorners.from_clicks(ASKEW).straighten(room), size)
    assert np.corrcoef(upright[2:-2, 2:-2].ravel(), screen[2:-2, 2:-2].ravel())[0, 1] > 0.99


@pytest.mark.parametrize(
    "clicks",
    [
        [(0.5, 0.5)] * 4,
        [(0.1, 0.1), (0.9, 0.1), (0.5, 0.3), (0.5, 0.9)],
        [(0, 0), (2, 0), (2, 1), (0, 1)],
        [(0, 0), (1, 0), (1, float("nan")), (0, 1)],
        ASKEW[:3],
        "corners",
    ],
)
def test_points_that_outline_no_screen_are_refused(clicks):
    with pytest.raises(LunglineError, match="four corners"):
        ScreenCorners.from_clicks(clicks)
