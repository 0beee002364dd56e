"""Measure the light that lies over a scan: glare on a screen, or a lifted black level."""

from collections.abc import Sequence

import cv2
import numpy as np

from lungline.core.media.beam import Beam
from lungline.core.media.frame import resize

GRID = 56
# In grey levels: a backdrop this dark is black, and one this even has no glare on it.
BLACK, EVEN = 2.0, 1.0
# What is this far above the veil is lettering, a panel or an echo.
STANDS_OUT = 4.0
KNOTS = 5


def measure_veil(grey: np.ndarray, beams: Sequence[Beam]) -> np.ndarray | None:
    """The levels to take from each pixel, or None. The backdrop around a beam should be black."""
    height, width = grey.shape
    levels = cv2.medianBlur(resize(grey.astype(np.float32), (GRID, GRID)), 3)
    steps = (np.arange(GRID) + 0.5) / GRID
    x, y = np.meshgrid(steps * width, steps * height)
    inside = np.any([beam.contains(x, y) for beam in beams], axis=0)
    distance = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    around = (distance > 1.5) & (distance < 7)
    if around.sum() < 12 or inside.sum() < 12:
        return None
    darkest, usual = np.quantile(levels[around], (0.05, 0.6))
    if darkest < BLACK:
        return None
    if usual - darkest < EVEN:
        veil = np.full_like(levels, usual)
    else:
        veil = _smooth_floor(levels, around, inside, darkest)
    # A backdrop that is lighter than the scan is the screen's design, not light on top of it.
    if np.mean((veil - levels)[inside] > STANDS_OUT) > 0.03:
        return None
    return cv2.convertScaleAbs(cv2.resize(np.maximum(veil, 0), (width, height)))


def _smooth_floor(
    levels: np.ndarray, around: np.ndarray, inside: np.ndarray, darkest: float
) -> np.ndarray:
    """A smooth surface that rises from `darkest` along the backdrop, and stays under the echoes."""
    used = around | inside
    rows, columns = (np.flatnonzero(used.any(axis=axis)) for axis in (1, 0))
    down, across = (
        np.exp(-(((np.arange(GRID)[:, None] - np.linspace(a, b, KNOTS)) / (0.4 * (b - a))) ** 2))
        for a, b in (rows[[0, -1]], columns[[0, -1]])
    )
    basis = (down[:, None, :, None] * across[None, :, None, :]).reshape(GRID, GRID, -1)
    terms, heights, backdrop = basis[used], levels[used] - darkest, around[used]
    weights = np.zeros(KNOTS**2)
    for _ in range(10):
        above = heights - terms @ weights
        trust = np.where(above < 0, 1, backdrop * np.exp(-((above / STANDS_OUT) ** 2)))
        trusted = terms.T * trust
        weights = np.linalg.solve(trusted @ terms + 0.02 * np.eye(KNOTS**2), trusted @ heights)
    return np.asarray(darkest + basis @ weights, np.float32)
