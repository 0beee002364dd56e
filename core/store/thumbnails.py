"""A small picture of a clip for the worklist."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from lungline.core.inference.analysis import Analysis
from lungline.core.media.clip import open_clip

_SIDE = 112
# Reaching a late frame means decoding all before it, which a thumbnail is not worth.
_LATEST_FRAME = 150


def make_thumbnail(path: Path, analysis: Analysis) -> bytes | None:
    """A JPEG of the beam alone, so no burned-in name shows; None when there is no beam."""
    index = int(np.argmax(analysis.assessable[:_LATEST_FRAME]))
    beam = analysis.beam_at(index)
    if beam is None:
        return None
    with open_clip(path) as clip:
        pixels = next(islice(clip.frames(), index, None)).pixels
    mask = beam.resized((pixels.shape[1], pixels.shape[0])).mask().astype(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    grey = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) * mask)[y : y + height, x : x + width]
    scale = _SIDE / max(width, height)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
