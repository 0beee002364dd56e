"""Patients' records, and what the clips' DICOM headers say."""

from lungline.core.clinical.patient import Patient
from lungline.core.media.reader import Study
from lungline.core.store.intake.clips import ClipRecord

from .access import Access, Act, operation


class PatientAccess(Access):
    @operation(Act.VIEW)
    def all(self) -> dict[str, Patient]:
        """By label. There are none where names are hidden."""
        return {} if self._actor.nameless else self._library.patients.all()

    @operation(Act.VIEW, unblinded=True)
    def get(self, text: str) -> Patient:
        return self._library.patients.get(text)

    @operation(Act.VIEW, unblinded=True)
    def clips(self, label: str) -> list[tuple[ClipRecord, Study]]:
        clips = self._library.clips
        return [
            (clip, clips.study(clip.id) or Study()) for clip in clips.all() if clip.patient == label
        ]

    @operation(Act.CHANGE, unblinded=True)
    def edit(self, seen: Patient, new: Patient) -> str:
        return self._library.patients.edit(seen, new)

    @operation(Act.CHANGE, unblinded=True)
    def merge(self, seen: Patient, into: Patient) -> None:
        self._library.patients.merge(seen, into)
