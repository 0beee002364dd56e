"""The open exam, with everything that the page may show of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.zones import Zone
from lungline.core.reports.exam.content import Report
from lungline.core.workflows.exam_report import exam_report
from lungline.pages.components.common.importing import progress_bar
from lungline.pages.components.common.reading_form import model_hidden
from lungline.pages.components.common.resources import library, models
from lungline.pages.components.review.blinding import is_blinded


@dataclass(frozen=True)
class OpenExam:
    """`hidden` holds the zones in which blinded mode still keeps the model from this reader."""

    exam: Exam
    report: Report
    hidden: frozenset[Zone]


def sit_down(exam: Exam, points: Mapping[Finding, OperatingPoint]) -> OpenExam:
    with progress_bar("Analysing clips") as progress:
        report = exam_report(library(), exam, models(), points, progress)
    hidden = frozenset(
        zone
        for zone, clip_id in exam.clips.items()
        if model_hidden(clip_id, is_blinded() and zone not in exam.readings)
    )
    return OpenExam(exam, report, hidden)
