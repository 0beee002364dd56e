"""A report's pictures. They hold only what may be shown without names."""

from collections.abc import Collection, Iterable

import cv2
import numpy as np

from lungline.core.clinical.boxes import Detection
from lungline.core.clinical.findings import MODELLED, Finding
from lungline.core.inference.lines import lines_in
from lungline.core.inference.model_reading import ModelReading
from lungline.core.inference.nameless import nameless_picture
from lungline.core.media.frame import Frame
from lungline.core.reports import colours
from lungline.core.reports.overlay import draw_overlay

_OPACITY = 0.4


def beam_picture(
    frame: Frame,
    model: ModelReading,
    findings: Collection[Finding] = (),
    clinician_boxes: Iterable[Detection] = (),
) -> np.ndarray | None:
    """The frame cropped to its beam, with the evidence for `findings`; None if it is withheld."""
    analysis, index = model.analysis, frame.index
    beam = analysis.beam_at(index)
    assessed = {f for f in MODELLED if not np.isnan(model.traces[f].p[index])}
    picture = nameless_picture(frame, analysis)
    if beam is None or picture is None:
        return None
    if Finding.B_LINES in assessed and Finding.B_LINES in findings:
        lines = lines_in(analysis, index) if model.reaches(Finding.B_LINES, index) else ()
        picture = draw_overlay(picture, beam, analysis.maps["b_lines"][index], lines, (), _OPACITY)
    if Finding.CONSOLIDATION in assessed and Finding.CONSOLIDATION in findings:
        heat, boxes = analysis.maps["consolidation"][index], model.boxes.get(index, [])
        picture = draw_overlay(
            picture, beam, heat, (), boxes, _OPACITY, colour=colours.CONSOLIDATION
        )
    for drawn in clinician_boxes:
        x0, y0, x1, y1 = map(round, drawn.box.in_pixels(beam.size))
        cv2.rectangle(picture, (x0, y0), (x1, y1), colours.rgb(colours.CLINICIAN), 2)
    x, y, width, height = cv2.boundingRect(beam.mask().view(np.uint8))
    return picture[y : y + height, x : x + width]
