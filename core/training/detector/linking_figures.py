"""Whether linking boxes over time recovers consolidations that show only between breaths."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lungline.core.clinical.boxes import Detection
from lungline.core.clinical.calls import call
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.linked_call import linked_track
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace
from lungline.core.evaluation.statistics import PatientBootstrap
from lungline.core.inference.card import Figure
from lungline.core.inference.detector import MIN_FRAME_PROBABILITY, Detector
from lungline.core.media.beam_tracker import BeamTracker
from lungline.core.media.clip import open_clip
from lungline.core.training.shared.clips import LabelledClip
from lungline.core.training.shared.held_out import figure

# Fixed beforehand: held-out traces are calibrated on other patients, so 0.5 is an even chance.
POINT = OperatingPoint(0.5, 10)


class Linked(NamedTuple):
    """A clip's call by the frame count alone, and with linked boxes as a second chance."""

    clip: LabelledClip
    still: bool
    counted: bool
    linked: bool


def link_clip(detector: Detector, clip: LabelledClip, trace: Trace) -> Linked:
    """Neither the detector nor the classifier behind `trace` may have seen this patient."""
    counted = bool(call(Finding.CONSOLIDATION, trace, POINT).positive)
    boxes: list[Detection] = []
    if not counted and np.any(trace.p >= POINT.t):
        with open_clip(clip.path, clip.file) as opened:
            placed = BeamTracker(None, opened.info.region).track(opened.frames())
            for p, (frame, beam) in zip(trace.p, placed, strict=False):
                if beam is not None and p >= MIN_FRAME_PROBABILITY:
                    boxes += detector.detect(frame.pixels, beam, frame.index)
    return Linked(clip, trace.is_still, counted, counted or bool(linked_track(trace, boxes, POINT)))


def linking_figures(results: Sequence[Linked]) -> Iterator[Figure]:
    groups = defaultdict(list)
    for result in results:
        if not result.still:
            groups[result.clip.columns.get("dataset") or "All"].append(result)
    for dataset, group in sorted(groups.items()):
        cohort = f"{dataset} clips, linking experiment with held-out models, at {POINT}"
        for label, measure in ((True, "Sensitivity"), (False, "Specificity")):
            own = [result for result in group if result.clip.label is label]
            patients = [result.clip.patient for result in own]
            for rule, called in [
                ("counting frames", [result.counted for result in own]),
                ("also linking boxes", [result.linked for result in own]),
            ]:
                if own:
                    metrics = PatientBootstrap(patients).metrics([label] * len(own), called)
                    estimate = metrics.sensitivity if label else metrics.specificity
                    yield figure(cohort, f"{measure}, {rule}", estimate, patients)
