"""The detector's part of `lungline evaluate`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from lungline.core.inference.detector import Detector
from lungline.core.reports.evaluation.sections import Section
from lungline.core.tables.coco import read_coco
from lungline.core.training.shared.clips import LabelledClip
from lungline.core.wording import counted

from .box_figures import BoxResult, box_figures
from .boxed_frames import read_boxed_samples
from .statistics import Estimate


def box_section(
    detector: Detector,
    boxes: Path,
    clips: Sequence[LabelledClip],
    *,
    include_trained: bool,
    warn: Callable[[str], object],
) -> Section:
    """Agreement with drawn boxes, by default only on patients that the detector never saw."""
    card = detector.bundle.card
    seen = {clip.patient for clip in clips if clip.sha256 in card.trained_on}
    samples = read_boxed_samples(read_coco(boxes), clips, detector.input, warn)
    results = [
        BoxResult.of(detector, sample, "TRAINED ON" if sample.clip.patient in seen else "unseen")
        for sample in samples
        if include_trained or sample.clip.patient not in seen
    ]
    rows = [
        [
            figure.cohort,
            figure.measure,
            Estimate(*np.array([figure.value, figure.low, figure.high], float)).show(".2f"),
            f"{figure.n} / {figure.patients}",
        ]
        for figure in box_figures(results)
    ]
    left_out = counted(len(samples) - len(results), "frame")
    return Section(
        "Boxes",
        [["Frames", "Measure", "Value", "Frames / patients"], *rows] if rows else [],
        [f"Detector {card.version}. Left out, because it trained on their patients: {left_out}."],
    )
