"""Whole pictures with square pixels, from devices that say nothing of either.

FFmpeg's V4L2 and DirectShow inputs do not mark interlaced frames, and a browser drops both the
mark and the pixels' shape. So interlacing is told from the picture, and the shape from its size.
"""

import cv2
import numpy as np

# The sizes of analogue video. A scanner that has such an output fills a 4:3 screen with it.
_STANDARD_DEFINITION = {(width, height) for width in (704, 720) for height in (480, 486, 576)}
# Two fields differ from each row to the next, which in a whole picture is the faintest pattern.
# So that wave's height, in grey levels, is compared with a slightly longer one's.
COMB_RATIO, LEAST_COMB, COMBED_FRAMES = 1.6, 1.2, 3
_BLOCK = 16
_WAVES = np.exp(2j * np.pi * np.outer([8, 5], np.arange(_BLOCK)) / _BLOCK)
_WAVES = (_WAVES * np.hanning(_BLOCK + 2)[1:-1] / 8).astype(np.complex64)


class Fields:
    """For one stream. Once it has been seen to be interlaced, it is taken to stay so."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._combed = 0

    def whole(self, pixels: np.ndarray, *, interlaced: bool, aspect: float | None) -> np.ndarray:
        """`interlaced` and `aspect` are what the device states, if anything.

        One field is kept. Blending in the other, as for a file, would wait for the next frame.
        """
        height, width = pixels.shape[:2]
        if pixels.shape != self._shape:
            self._shape, self._combed = pixels.shape, 0
        interlaced = interlaced or self._combed >= COMBED_FRAMES or _is_combed(pixels)
        self._combed += interlaced
        if not aspect:
            aspect = 4 / 3 * height / width if (width, height) in _STANDARD_DEFINITION else 1.0
        rows = pixels[::2] if interlaced else pixels
        size = round(width * aspect), height
        return rows if rows.shape[1::-1] == size else cv2.resize(rows, size)


def _is_combed(pixels: np.ndarray) -> bool:
    bends = np.diff(pixels[:, ::24, 1].astype(np.float32), 2, axis=0)
    blocks = bends[: len(bends) // _BLOCK * _BLOCK].reshape(-1, _BLOCK, bends.shape[1])
    if not blocks.size:
        return False
    comb, longer = np.abs(_WAVES @ blocks).mean(axis=(0, 2))
    return bool(comb > max(LEAST_COMB, COMB_RATIO * longer))
