"""Stored DICOM samples to pictures, by photometric interpretation (PS3.3 C.7.6.3.1.2)."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut

from lungline.core.media.errors import UnreadableError
from lungline.core.media.frame import fit_picture

from .depth import to_8_bits, white_level
from .dicom_header import number, pixel_aspect


class Colours:
    """One mapping for a whole clip, so that its brightness never flickers.

    Args:
        sample_range: Finds the clip's lowest and highest sample; called only for deep samples.
    """

    def __init__(
        self, header: pydicom.Dataset, sample_range: Callable[[], tuple[float, float]]
    ) -> None:
        self._header = header
        self._aspect = pixel_aspect(header)
        self._is_palette = header.PhotometricInterpretation == "PALETTE COLOR"
        self._levels = (0.0, 255.0) if self._is_palette else _levels(header, sample_range)

    def picture(self, samples: np.ndarray, photometric: str) -> np.ndarray:
        """`photometric` is the decoder's word, not the header's: decoding may have converted."""
        if self._is_palette:
            return fit_picture(self._palette.take(samples, axis=0, mode="clip"), self._aspect)
        pixels = fit_picture(to_8_bits(samples, *self._levels), self._aspect)
        if photometric in ("MONOCHROME2", "RGB"):
            return pixels
        if photometric == "MONOCHROME1":
            return 255 - pixels
        if photometric in ("YBR_FULL", "YBR_FULL_422"):
            return cv2.transform(pixels, _YBR_TO_RGB)
        raise UnreadableError("its DICOM colour space is not supported")

    @cached_property
    def _palette(self) -> np.ndarray:
        stored_type = np.uint8 if self._header.BitsAllocated == 8 else np.uint16
        every_value = np.arange(np.iinfo(stored_type).max + 1, dtype=stored_type)
        table = apply_color_lut(every_value, self._header)[:, :3]
        if table.dtype != np.uint8 and self._header.original_encoding[1] is False:
            table = table.byteswap()  # pydicom reads a big-endian palette in the machine's order
        return (table >> 8 if table.max() > 255 else table).astype(np.uint8)


_YBR_TO_RGB = np.array(
    [
        [1, 0, 1.402, -128 * 1.402],
        [1, -0.344136, -0.714136, 128 * (0.344136 + 0.714136)],
        [1, 1.772, 0, -128 * 1.772],
    ]
)


def _levels(
    header: pydicom.Dataset, sample_range: Callable[[], tuple[float, float]]
) -> tuple[float, float]:
    """The stored values of black and white: the header's window (C.11.2.1.2), or the bit depth."""
    centre, width = number(header, "WindowCenter"), number(header, "WindowWidth")
    if header.SamplesPerPixel == 1 and centre is not None and width is not None and width > 1:
        slope = number(header, "RescaleSlope") or 1
        black = (centre - width / 2 - (number(header, "RescaleIntercept") or 0)) / slope
        return black, black + (width - 1) / slope
    if header.BitsStored < 16 and not header.PixelRepresentation:
        return 0, 2**header.BitsStored - 1
    lowest, highest = sample_range()
    black = min(0, lowest)
    return black, black + white_level(highest - black)
