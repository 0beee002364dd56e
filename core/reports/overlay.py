"""What the models saw, drawn on a picture: for live mode, annotated videos and reports."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from lungline.core.clinical.boxes import BoxLabel, Detection

from . import colours

if TYPE_CHECKING:
    from lungline.core.inference.lines import LineMark
    from lungline.core.media.beam import Beam

BOX_COLOURS = {BoxLabel.CONSOLIDATION: colours.CONSOLIDATION, BoxLabel.PLEURAL_LINE: colours.PLEURA}
DASHES = 7
FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_overlay(
    pixels: NDArray[np.uint8],
    beam: "Beam | None",
    heatmap: NDArray[np.uint8] | None = None,
    lines: "Iterable[LineMark]" = (),
    boxes: Iterable[Detection] = (),
    opacity: float = 0.5,
    *,
    colour: str = colours.B_LINES,
) -> NDArray[np.uint8]:
    """A copy of the RGB picture with a heatmap, B-line marks and boxes on it.

    `heatmap` is in beam coordinates, on the model's fixed 0 to 255 scale, and is drawn in `colour`.
    """
    picture = pixels.copy()
    if beam is not None:
        if heatmap is not None and opacity > 0:
            _blend(picture, beam.project(heatmap), colour, opacity)
        for line in lines:
            _draw_line(picture, beam, line)
    for detection in boxes:
        _draw_box(picture, detection)
    return picture


@lru_cache(maxsize=16)
def _blend_tables(colour: str, opacity: float) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """For each heat, how much of the picture stays (of 255) and what colour is added."""
    scale = colours.heat_scale(colour).reshape(256, 1, 4)
    alpha = scale[..., 3:] / 255 * opacity
    kept = np.repeat(255 * (1 - alpha), 3, axis=2)
    return kept.round().astype(np.uint8), (scale[..., :3] * alpha).round().astype(np.uint8)


def _blend(picture: NDArray[np.uint8], heat: NDArray, colour: str, opacity: float) -> None:
    kept, added = _blend_tables(colour, opacity)
    heat = cv2.cvtColor(heat, cv2.COLOR_GRAY2RGB)
    cv2.multiply(picture, cv2.LUT(heat, kept), picture, scale=1 / 255)
    cv2.add(picture, cv2.LUT(heat, added), picture)


def _draw_line(picture: NDArray[np.uint8], beam: "Beam", line: "LineMark") -> None:
    """Dashed, so that the artifact shows through, with a dot where it leaves the pleura."""
    depths = np.linspace(line.top_v, 0.98, 2 * DASHES)
    points = np.column_stack(beam.to_picture(np.full_like(depths, line.u), depths))
    dashes = points.round().astype(np.int32).reshape(DASHES, 2, 2)
    ink, stroke = colours.rgb(colours.B_LINES), _stroke(picture)
    cv2.polylines(picture, list(dashes), False, ink, stroke, cv2.LINE_AA)
    cv2.circle(picture, dashes[0, 0].tolist(), 2 + stroke, ink, cv2.FILLED, cv2.LINE_AA)


def _draw_box(picture: NDArray[np.uint8], detection: Detection) -> None:
    height, width = picture.shape[:2]
    x0, y0, x1, y1 = map(round, detection.box.in_pixels((width, height)))
    ink = colours.rgb(BOX_COLOURS[detection.label])
    cv2.rectangle(picture, (x0, y0), (x1, y1), ink, _stroke(picture))

    text = f"{detection.label.text} {detection.confidence:.0%}"
    scale = max(0.35, max(width, height) / 1400)
    (text_width, text_height), _ = cv2.getTextSize(text, FONT, scale, 1)
    tag_width, tag_height = text_width + 6, text_height + 6
    # A consolidation hangs from the pleural line, so their tags go on opposite sides.
    top = y1 if detection.label is BoxLabel.CONSOLIDATION else y0 - tag_height
    top = max(0, min(top, height - tag_height))
    left = max(0, min(x0, width - tag_width))
    cv2.rectangle(picture, (left, top), (left + tag_width, top + tag_height), ink, cv2.FILLED)
    origin = (left + 3, top + tag_height - 4)
    cv2.putText(picture, text, origin, FONT, scale, colours.rgb(colours.BACKGROUND), 1, cv2.LINE_AA)


def _stroke(picture: NDArray[np.uint8]) -> int:
    return max(1, round(max(picture.shape[:2]) / 400))
