"""Fills holes in a picture from the pixels around them."""

import cv2
import numpy as np


class Infill:
    """The same holes in any number of pictures. Where to look is worked out only once.

    Each missing pixel is a blend of the nearest whole ones to its left, right, top and bottom, so a
    pleural line carries on through a cursor, and a B-line through a word.
    """

    def __init__(self, holes: np.ndarray) -> None:
        height, width = holes.shape
        self._holes = np.flatnonzero(holes.view(bool))
        y, x = np.divmod(self._holes, width)
        by_column = np.lexsort((y, x))
        left, right = _steps_out(x, y)
        up, down = _steps_out(y[by_column], x[by_column])[:, by_column.argsort()]
        exists = np.array([x >= left, x + right < width, y >= up, y + down < height])
        self._sources = (self._holes + np.array([-left, right, -up * width, down * width])) * exists
        # Linear along each axis, and mostly along the one that crosses the hole sooner.
        steps = np.array([left, right, up, down])
        weights = exists / (steps * np.repeat([left + right, up + down], 2, axis=0) ** 2)
        self._weights = (weights / np.maximum(weights.sum(axis=0), 1e-12)).astype(np.float32)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """A copy of an RGB picture, in which nothing of what was in the holes is left."""
        flat = pixels.reshape(-1, 3).copy()
        blend = np.einsum(
            "sn,snc->nc", self._weights, flat.take(self._sources, axis=0).astype(np.float32)
        )
        flat[self._holes] = cv2.convertScaleAbs(blend)
        return flat.reshape(pixels.shape)


def _steps_out(along: np.ndarray, line: np.ndarray) -> np.ndarray:
    """For holes in order along their lines: how far back, and how far on, each one's run ends."""
    starts = np.append(True, (np.diff(along) != 1) | (np.diff(line) != 0))
    first, run = np.flatnonzero(starts), starts.cumsum() - 1
    place = np.arange(len(along))
    return np.array([place - first[run] + 1, np.append(first[1:], len(along))[run] - place])
