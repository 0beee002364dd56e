"""Whether a model has met a clip's patient in training."""

from collections.abc import Iterable
from typing import Self

from lungline.core.store.clips import ClipRecord
from lungline.core.tables.catalogue import public_clip, read_catalogue


class TrainingOverlap:
    """`trained_on` holds a card's checksums. `clips` are all the (checksum, patient) pairs at
    hand, labelled or not: a model knows a patient through any one of their clips."""

    def __init__(self, trained_on: frozenset[str], clips: Iterable[tuple[str, str | None]]) -> None:
        self._files = trained_on
        self._patients = {patient for sha256, patient in clips if patient and sha256 in trained_on}
        self._public = {row.patient for row in read_catalogue() if row.sha256 in trained_on}

    @classmethod
    def in_library(cls, trained_on: frozenset[str], clips: Iterable[ClipRecord]) -> Self:
        return cls(trained_on, [(each, clip.patient) for clip in clips for each in clip.checksums])

    def includes_clip(self, clip: ClipRecord) -> bool | None:
        by_origin = clip.origin is not None and self.includes(clip.origin, clip.patient)
        return by_origin or self.includes(clip.id, clip.patient)

    def includes(self, sha256: str, patient: str | None) -> bool | None:
        """None when there is no checksum, or no list of them, to tell by."""
        public = public_clip(sha256)
        if sha256 in self._files or patient in self._patients:
            return True
        if public and public.patient in self._public:
            return True
        return False if sha256 and self._files else None
