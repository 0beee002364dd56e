"""Reduce samples deeper than 8 bits to the picture's 0..255."""

import numpy as np

_DEPTHS = (8, 10, 12, 14, 16, 32)


def white_level(peak: float) -> float:
    """The value of white in data whose brightest sample is `peak`.

    A 16-bit file often holds 8-, 10- or 12-bit data without saying so, and would look black.
    """
    return next((2.0**bits - 1 for bits in _DEPTHS if peak < 2**bits), peak)


def to_8_bits(samples: np.ndarray, black: float, white: float) -> np.ndarray:
    if samples.dtype == np.uint8 and (black, white) == (0, 255):
        return samples
    scaled = samples.astype(np.float32)
    scaled -= black
    scaled *= 255 / (white - black)
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
