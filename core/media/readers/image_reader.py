"""PNG, JPEG, BMP, TIFF and WebP, through Pillow. A multi-page or animated file is a clip."""

import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from lungline.core.media import limits
from lungline.core.media.errors import UnreadableError
from lungline.core.media.frame import ASSUMED_FPS, LONGEST_SIDE, fit_picture
from lungline.core.media.reader import ClipInfo, Picture, Reader, plausible_fps

from .depth import to_8_bits, white_level

# Pillow knows dozens more, some of which it opens by running another program.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")


class ImageReader(Reader):
    def __init__(self, file: BinaryIO) -> None:
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                self._image = Image.open(file, formats=_FORMATS)
        except Image.DecompressionBombError as error:
            raise UnreadableError(
                f"its picture is over the limit of {limits.MAX_STILL_PIXELS:,} pixels"
            ) from error
        limits.check_frame_size(*self._image.size, limits.MAX_STILL_PIXELS)
        # A phone's JPEG carries depth and gain maps as further pictures; they are not frames.
        self._count = 1 if self._image.format == "MPO" else getattr(self._image, "n_frames", 1)
        limits.check_frame_count(self._count)
        frame_ms = self._image.info.get("duration") if self._count > 1 else None
        self.info = ClipInfo(
            fps=plausible_fps(1000 / frame_ms) if frame_ms else None,
            frame_count=self._count,
            is_still=self._count == 1,
        )

    def pictures(self) -> Iterator[Picture]:
        image, time_s, peak = self._image, 0.0, 0.0
        for index in range(self._count):
            image.seek(index)
            limits.check_frame_size(*image.size, limits.MAX_STILL_PIXELS)
            image.draft(None, (2 * LONGEST_SIDE, 2 * LONGEST_SIDE))  # JPEG can decode smaller
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith(("I", "F")):
                samples = np.nan_to_num(np.asarray(upright))
                peak = max(peak, float(samples.max()))
                white = 1.0 if upright.mode == "F" and peak <= 1 else white_level(peak)
                pixels = to_8_bits(samples, 0, white)
            else:
                pixels = np.asarray(_on_black(upright))
            yield Picture(round(time_s, 6), fit_picture(pixels))
            time_s += (image.info.get("duration") or 1000 / ASSUMED_FPS) / 1000


def _on_black(image: Image.Image) -> Image.Image:
    """Transparent pixels may hold any colour; on a scanner's screen, nothing is black."""
    if not image.has_transparency_data:
        return image if image.mode in ("L", "RGB") else image.convert("RGB")
    image = image.convert("RGBA")
    flat = Image.new("RGB", image.size)
    flat.paste(image, mask=image)
    return flat
