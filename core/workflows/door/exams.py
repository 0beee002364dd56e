"""Exams. A blinded reader gets them under a code, with only the zones that they have read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from lungline.core.clinical.cautions import Mark
from lungline.core.clinical.exam import Exam
from lungline.core.clinical.patient import Patient
from lungline.core.clinical.zone_names import propose
from lungline.core.clinical.zones import Protocol, Zone
from lungline.core.inference.assessment import Assessment, Points, assess
from lungline.core.inference.models import Models
from lungline.core.store.clips import ClipRecord
from lungline.core.store.exams import LONGEST_EXAM_NOTE
from lungline.core.store.imports import Progress
from lungline.core.workflows.exam_report import exam_report

from .access import Access, Act, operation

if TYPE_CHECKING:
    from lungline.core.reports.exam.content import Report

__all__ = ["LONGEST_EXAM_NOTE", "Candidate", "ExamAccess", "OpenExam", "ZoneView"]

_NAMELESS_ERROR = "This clip cannot be shown. Switch Blinded off to see why."


class ZoneView(NamedTuple):
    """`assessment` is None if the clip cannot be read, and has no calls while it is `hidden`."""

    assessment: Assessment | None
    error: str
    marks: list[Mark]
    hidden: bool


@dataclass(frozen=True)
class OpenExam:
    """All that a page may show of an exam. A blinded reader gets no `report`."""

    exam: Exam
    zones: Mapping[Zone, ZoneView]
    cautions: list[str]
    report: "Report | None"
    points: Points


class Candidate(NamedTuple):
    """A clip as it stands to one exam. `other_patient` is whose it is, if someone else's."""

    clip: ClipRecord
    is_patients_own: bool
    other_patient: str | None
    is_in_an_exam: bool


class ExamAccess(Access):
    @operation(Act.VIEW)
    def all(self, *, with_readings: bool = False) -> list[Exam]:
        """The most recent first."""
        return self._shown(self._library.exams.all(), with_readings)

    @operation(Act.VIEW)
    def get(self, exam_id: str, *, with_readings: bool = True) -> Exam:
        return self._shown([self._library.exams.get(exam_id)], with_readings)[0]

    @operation(Act.VIEW)
    def open(self, exam_id: str, points: Points, progress: Progress | None = None) -> OpenExam:
        """Analyses its clips if need be."""
        exam, blinded = self._library.exams.get(exam_id), self._actor.blinded
        report = exam_report(self._library, exam, self._models(), points, progress)
        revealed, zones = self._actor.reveal(exam.clips.values()), {}
        for zone, clip in report.by_zone.items():
            model, hidden = clip.model, exam.clips[zone] not in revealed
            if model and hidden:
                model = assess(model.analysis.without_findings(), {})
            marks = [mark for mark in report.marks(clip) if not (blinded and mark.tells_answer)]
            error = _NAMELESS_ERROR if blinded and clip.error else clip.error
            zones[zone] = ZoneView(model, error, marks, hidden)
        cautions = [each.text for each in report.cautions if not (blinded and each.tells_answer)]
        (shown,) = self._shown([exam], True)
        return OpenExam(shown, zones, cautions, None if blinded else report, points)

    @operation(Act.VIEW)
    def frame_rate(self, exam: Exam) -> float | None:
        """That of its first clip, once that has been analysed."""
        first = next(iter(exam.clips.values()), None)
        analysis = self._library.analyses.stored(first, self._models().key) if first else None
        return analysis.distinct_fps if analysis else None

    @operation(Act.EXPORT)
    def report(self, exam_id: str, points: Points, models: Models | None = None) -> "Report":
        """The exam as it stands now, by the models in use or by others."""
        return exam_report(self._library, self.get(exam_id), models or self._models(), points)

    @operation(Act.VIEW)
    def candidates(self, exam_id: str) -> list[Candidate]:
        """Every clip, oldest first or in a blinded reader's order."""
        exams, clips = self._library.exams, self._library.clips.all()
        exam = exams.get(exam_id)
        foreign, placed = exams.foreign_clips(exam), exams.placed_clips()
        own = {clip.id for clip in clips if clip.patient == exam.patient}
        called = _code if self._actor.blinded else str
        return [
            Candidate(
                c, c.id in own, called(foreign[c.id]) if c.id in foreign else None, c.id in placed
            )
            for c in self._actor.shown(clips)
        ]

    @operation(Act.VIEW)
    def proposals(self, protocol: Protocol, clip_ids: Iterable[str]) -> dict[Zone, list[str]]:
        """The clips whose names point to each zone."""
        names = self._library.clips.titles()
        return propose({each: names[each] for each in clip_ids if each in names}, protocol)

    @operation(Act.CHANGE)
    def create(self, patient: Patient | str, protocol: Protocol, when: datetime | None) -> str:
        return self._library.exams.create(patient, protocol, when).id

    @operation(Act.CHANGE, unblinded=True)
    def edit(
        self, seen: Exam, *, patient: str, examined_at: datetime, note: str, refile: bool
    ) -> None:
        exams = self._library.exams
        exams.edit(seen, patient=patient, examined_at=examined_at, note=note, refile=refile)

    @operation(Act.DELETE, unblinded=True)
    def delete(self, seen: Exam) -> None:
        self._library.exams.delete(seen)

    @operation(Act.CHANGE)
    def assign(self, seen: Exam, clips: Mapping[Zone, str | None]) -> None:
        self._library.exams.assign(self._decoded(seen), clips)

    @operation(Act.CHANGE)
    def claim(self, seen: Exam, clip_ids: Iterable[str]) -> None:
        """File under the exam's patient those of the clips that are nobody's."""
        self._library.exams.claim(self._decoded(seen), clip_ids)

    def _shown(self, exams: list[Exam], with_readings: bool) -> list[Exam]:
        read = (exam.clips[zone] for exam in exams for zone in exam.confirmations)
        revealed = self._actor.reveal(read) if with_readings else set()
        blinded = self._actor.blinded
        return [
            replace(
                exam,
                patient=_code(exam.patient) if blinded else exam.patient,
                note="" if blinded else exam.note,
                confirmations={
                    zone: own
                    for zone, own in exam.confirmations.items()
                    if exam.clips[zone] in revealed
                },
            )
            for exam in exams
        ]

    def _decoded(self, seen: Exam) -> Exam:
        patient = self._library.exams.get(seen.id).patient
        return replace(seen, patient=patient) if seen.patient == _code(patient) else seen


def _code(patient: str) -> str:
    return f"Patient {sha256(patient.encode()).hexdigest()[:6]}"
