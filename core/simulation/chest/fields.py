"""Soft shapes and textures. All are float32, and rows run down the beam."""

from functools import cache

import cv2
import numpy as np

TILE, CELL = 384, 4


def step(value: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    """0 to 1 as `value` passes zero, over `width`."""
    return np.minimum(np.maximum(value / width + 0.5, 0), 1)


def bell(distance: np.ndarray, half_width: float | np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(np.square(distance / half_width), 30))


def add(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Add echoes as a log-compressed display does: the stronger of the two dominates."""
    return np.sqrt(one * one + other * other)


def mix(under: np.ndarray, over: np.ndarray | float, weight: np.ndarray | float) -> np.ndarray:
    return under + weight * (over - under)


def behind(solid: np.ndarray) -> np.ndarray:
    """Everything from where each beam line first meets `solid`."""
    return np.maximum.accumulate(solid, axis=0)


def blur(image: np.ndarray, across: float, down: float = 0.01) -> np.ndarray:
    """Blur an image, or one value for each column, by standard deviations in pixels."""
    flat = np.atleast_2d(image).astype(np.float32, copy=False)
    return cv2.GaussianBlur(flat, (0, 0), max(across, 0.01), sigmaY=down).reshape(image.shape)


def sample(image: np.ndarray, x: np.ndarray, y: np.ndarray, border: int) -> np.ndarray:
    """Read `image` at pixel coordinates that broadcast together."""
    zeros = np.zeros(np.broadcast_shapes(x.shape, y.shape, (1, 1)), np.float32)
    x, y = (np.add(z, zeros, dtype=np.float32) for z in (x, y))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=border)


class Textures:
    """Random fields of unit variance that are fixed to coordinates, so they move with the tissue.

    The same name gives the same field, whatever else has been drawn.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._places = rng.uniform(0, TILE, (251, 2)).tolist()

    def __call__(self, name: str, x: np.ndarray, y: np.ndarray | None = None) -> np.ndarray:
        """The field at `x` and `y`, which are in units of its grain."""
        left, top = self._places[int.from_bytes(name.encode()) % len(self._places)]
        down = np.full(1, top) if y is None else CELL * y + top
        field = sample(_tile(), CELL * x + left, down, cv2.BORDER_WRAP)
        return field.reshape(x.shape) if y is None else field


@cache
def _tile() -> np.ndarray:
    white = np.random.default_rng(0).standard_normal((TILE, TILE), dtype=np.float32)
    edge = 4 * CELL
    tile = blur(np.pad(white, edge, "wrap"), 0.45 * CELL, 0.45 * CELL)[edge:-edge, edge:-edge]
    return tile / tile.std()
