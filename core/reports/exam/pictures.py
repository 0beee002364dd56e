"""A report's pictures. They hold the beam and nothing around it, so burned-in names stay behind."""

from collections.abc import Collection, Iterable
from functools import lru_cache

import cv2
import numpy as np

from lungline.core.clinical.boxes import Detection
from lungline.core.clinical.findings import MODELLED, Finding
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.lines import lines_in
from lungline.core.inference.model_reading import ModelReading
from lungline.core.inference.view_check import SMOOTHING_S
from lungline.core.inference.views import View
from lungline.core.media.frame import Frame
from lungline.core.reports import colours
from lungline.core.reports.overlay import draw_overlay

# Any other frame may be a menu or a patient form, with text where the beam used to be.
_SCANS = (View.LUNG, View.NO_CONTACT, View.COLOUR_DOPPLER, View.OTHER_ORGAN)
_OPACITY = 0.4


@lru_cache(maxsize=1)  # A video asks about each of a clip's frames in turn.
def withheld(analysis: Analysis) -> np.ndarray:
    """Which frames stay out of reports. Overriding the view check does not free them."""
    # The view check is slow to change its mind, so a form's first frames still pass as a scan.
    # It refuses a blank frame at once.
    forms = np.flatnonzero(~np.isin(analysis.view, (*_SCANS, View.BLANK)))
    frames = np.arange(len(analysis))
    ends = np.searchsorted(analysis.time_s, analysis.time_s + SMOOTHING_S, "right")
    form_is_near = forms.searchsorted(frames) < forms.searchsorted(np.maximum(ends, frames + 2))
    return np.asarray(form_is_near | ~np.isin(analysis.view, _SCANS) | (not analysis.beams))


def why_withheld(analysis: Analysis, index: int) -> str:
    """The reason for a frame that is withheld."""
    if not analysis.beams:
        return View.NO_BEAM.reason
    if analysis.view[index] not in _SCANS:
        return View(analysis.view[index]).reason
    return "the scan is about to leave the screen"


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
    if beam is None or withheld(analysis)[index]:
        return None
    size = frame.pixels.shape[1], frame.pixels.shape[0]
    beam = beam if beam.size == size else beam.resized(size)
    mask = beam.mask().astype(np.uint8)
    picture = frame.pixels * mask[..., None]
    if Finding.B_LINES in assessed and Finding.B_LINES in findings:
        lines = lines_in(analysis, index) if model.reaches(Finding.B_LINES, index) else ()
        picture = draw_overlay(picture, beam, analysis.maps["b_lines"][index], lines, (), _OPACITY)
    if Finding.CONSOLIDATION in assessed and Finding.CONSOLIDATION in findings:
        heat, boxes = analysis.maps["consolidation"][index], model.boxes.get(index, [])
        picture = draw_overlay(
            picture, beam, heat, (), boxes, _OPACITY, colour=colours.CONSOLIDATION
        )
    for drawn in clinician_boxes:
        x0, y0, x1, y1 = map(round, drawn.box.in_pixels(size))
        cv2.rectangle(picture, (x0, y0), (x1, y1), colours.rgb(colours.CLINICIAN), 2)
    x, y, width, height = cv2.boundingRect(mask)
    return picture[y : y + height, x : x + width]
