"""Notices when a stream cuts to another picture, such as a menu or another scan."""

import cv2
import numpy as np

_SIZE = (16, 16)
# In the public clips, fewer than 1 frame in 2,000 is less like the one before than this.
_LEAST_CORRELATION = 0.8


def layout(sample: np.ndarray) -> np.ndarray:
    """Where a grey sample is light and dark, whatever its gain."""
    coarse = cv2.resize(sample, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    coarse -= coarse.sum() / coarse.size
    return np.asarray(coarse / max(float(coarse @ coarse) ** 0.5, 1.0))


def is_cut(before: np.ndarray | None, after: np.ndarray | None) -> bool:
    """Whether two layouts are too unlike for one to have followed from the other."""
    return before is not None and after is not None and float(before @ after) < _LEAST_CORRELATION
