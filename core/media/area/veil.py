"""Measure the light that lies over a scan: glare on a screen, or a lifted black level.

A screen is made of plain patches, so any gentle slope in them is glare. The slopes around a beam
give the veil's shape, whatever shade each patch has. The darkest places then give its level.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from lungline.core.media.beam import Beam
from lungline.core.media.frame import resize

GRID = 48
# In cells: black is looked for this near to a beam, and slopes this far from it.
NEAR, FAR = 5, 12
# In grey levels: a backdrop this dark is black, and a step this high between cells is no glare.
BLACK, STEEPEST = 2.0, 3.5
# The veil is a sum of glows, this many across and down, each as wide as this share of the picture.
KNOTS, WIDTH = 6, 0.28
SCANT, LEVEL = 0.25, 0.1  # a share of the picture, and grey levels a cell


def measure_veil(grey: np.ndarray, beams: Sequence[Beam]) -> np.ndarray | None:
    """The levels to take from each pixel, or None."""
    height, width = grey.shape
    levels = resize(grey.astype(np.float32), (GRID, GRID))
    steps = (np.arange(GRID) + 0.5) / GRID
    x, y = np.meshgrid(steps * width, steps * height)
    inside = np.any([beam.contains(x, y) for beam in beams], axis=0)
    distance = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    around = (distance > 1) & (distance < NEAR)
    if around.sum() < 12 or np.quantile(levels[around], 0.05) < BLACK:
        return None
    shape = _shape(levels, (distance > 1) & (distance < FAR))
    veil = shape + np.quantile((levels - shape)[distance < NEAR], 0.015)
    if veil.max() < BLACK:
        return None
    return cv2.convertScaleAbs(cv2.resize(np.maximum(veil, 0), (width, height)))


def _shape(levels: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """The smooth surface whose slopes are the backdrop's."""
    rough = np.abs(cv2.Laplacian(levels, cv2.CV_32F)) > STEEPEST
    plain, glows = backdrop & ~rough, _glows()
    across, down = plain[:, 1:] & plain[:, :-1], plain[1:] & plain[:-1]
    slopes, terms = (
        np.concatenate([np.diff(a, axis=1)[across], np.diff(a, axis=0)[down]])
        for a in (levels, glows)
    )
    # The bare corners of a cropped clip are too little to go by, unless they plainly slope.
    if not len(slopes) or (plain.mean() < SCANT and np.median(np.abs(slopes)) < LEVEL):
        return np.zeros_like(levels)
    weights = np.zeros(KNOTS**2, np.float32)
    for tolerance in STEEPEST / np.array([2, 4, 8, 8]):
        trusted = terms.T / (1 + ((slopes - terms @ weights) / tolerance) ** 2) ** 2
        weights = np.linalg.solve(trusted @ terms + 0.002 * np.eye(KNOTS**2), trusted @ slopes)
    return np.asarray(glows @ weights, np.float32)


@cache
def _glows() -> np.ndarray:
    steps = (np.arange(GRID)[:, None] + 0.5) / GRID
    bumps = np.exp(-(((steps - np.linspace(0, 1, KNOTS)) / WIDTH) ** 2), dtype=np.float32)
    return np.asarray(bumps[:, None, :, None] * bumps[:, None, :]).reshape(GRID, GRID, -1)
