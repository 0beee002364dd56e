"""Straightening the picture of a webcam that is aimed at a scanner's monitor."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from lungline.core.errors import LunglineError

MIN_AREA = 0.02
_NOT_A_SCREEN = "Those points do not outline a screen. Click each of its four corners once."


@dataclass(frozen=True)
class ScreenCorners:
    """Top left, top right, bottom right and bottom left, as fractions of the camera's image."""

    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        points = np.array(self.points, np.float32)
        if not (
            points.shape == (4, 2)
            and np.all((points >= 0) & (points <= 1))
            and cv2.isContourConvex(points)
            and cv2.contourArea(points, oriented=True) >= MIN_AREA
        ):
            raise LunglineError(_NOT_A_SCREEN)

    @classmethod
    def from_clicks(cls, clicks: ArrayLike) -> "ScreenCorners":
        """Four (x, y) fractions in any order."""
        try:
            points = np.array(clicks, float).reshape(4, 2)
        except (TypeError, ValueError) as error:
            raise LunglineError(_NOT_A_SCREEN) from error
        x, y = (points - points.mean(axis=0)).T
        clockwise = points[np.argsort(np.arctan2(y, x))]
        return cls(tuple(map(tuple, np.roll(clockwise, -clockwise.sum(1).argmin(), 0).tolist())))

    def straighten(self, pixels: np.ndarray) -> np.ndarray:
        """The screen alone, as an upright rectangle of about its size in the image."""
        corners = np.array(self.points) * (pixels.shape[1], pixels.shape[0])
        top, right, bottom, left = (math.dist(corners[i], corners[(i + 1) % 4]) for i in range(4))
        width, height = round((top + bottom) / 2), round((left + right) / 2)
        upright = np.array([(0, 0), (width, 0), (width, height), (0, height)])
        # OpenCV counts from pixel centres, and the corners from pixel edges.
        matrix = cv2.getPerspectiveTransform(
            (corners - 0.5).astype(np.float32), (upright - 0.5).astype(np.float32)
        )
        return cv2.warpPerspective(pixels, matrix, (width, height))
