"""Tells colour Doppler from a tinted grey scale."""

from functools import lru_cache

import cv2
import numpy as np

from lungline.core.media.beam import Beam

GRID = 64
# How far, in levels, a pixel's colour must stray from the picture's own tint to count.
MIN_STRAY = 38
_LUMA_AND_CHROMA = np.array([[0.299, 0.587, 0.114], [0.5, 0, -0.5], [-0.25, 0.5, -0.25]])
_BLOB = np.ones((2, 2), np.uint8)


def colour_share(pixels: np.ndarray, beam: Beam) -> float:
    """The share of the beam under patches of red, blue or their mixtures, in an RGB picture.

    A tint gives each grey level one colour, so it is fitted as a curve over brightness and taken
    away. What remains is counted only in blobs, which leaves out calipers and lettering.
    """
    points, inside = _grid(beam)
    sample = pixels.reshape(-1, 3).take(points, axis=0)
    red, green, blue = cv2.split(sample)
    spread = cv2.max(cv2.absdiff(red, green), cv2.absdiff(blue, green))
    vivid = (spread > MIN_STRAY) & inside
    if not vivid.any():
        return 0.0
    luma, warm, greenish = cv2.split(cv2.transform(sample.astype(np.float32), _LUMA_AND_CHROMA))
    level = luma.ravel() / 255
    curve = np.stack([np.ones_like(level), level, level * level, level**3]) * inside.ravel()
    chroma = np.stack([warm.ravel(), greenish.ravel()], axis=1)
    tint = np.linalg.solve(curve @ curve.T + 1e-3 * np.eye(4, dtype=np.float32), curve @ chroma)
    stray = (chroma - curve.T @ tint).reshape(GRID, GRID, 2)
    coloured = vivid & (2 * np.abs(stray).max(axis=2) > MIN_STRAY)
    coloured &= greenish < np.abs(warm) + MIN_STRAY / 4  # flow maps are never plain green
    blobs = cv2.morphologyEx(coloured.view(np.uint8), cv2.MORPH_OPEN, _BLOB)
    return cv2.countNonZero(blobs) / max(1, int(inside.sum()))


@lru_cache(maxsize=16)
def _grid(beam: Beam) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced pixels, by number, over the beam's bounds, and which of them lie in it."""
    outline = beam.outline()
    (x0, y0), (x1, y1) = outline.min(axis=0), outline.max(axis=0)
    steps = (np.arange(GRID) + 0.5) / GRID
    x, y = np.meshgrid(x0 + steps * (x1 - x0), y0 + steps * (y1 - y0))
    pixels = np.ravel_multi_index((y.astype(int), x.astype(int)), beam.size[::-1], mode="clip")
    return pixels, beam.contains(x, y)
