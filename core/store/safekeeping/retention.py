"""What time removes: items from the bin and, if a retention period is set, old exams and clips."""

from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from lungline.core.errors import ConflictError
from lungline.core.store.database import now
from lungline.core.store.people.patients import forget_unused
from lungline.core.tables.catalogue import public_clip

from .audit import SYSTEM, Entry, audit_code
from .old_copies import discard_copies

if TYPE_CHECKING:
    from lungline.core.store.library import Library

RETENTION_DAYS = "retention.days"


def retention_days(library: "Library") -> int | None:
    days = library.settings.for_user("").get(RETENTION_DAYS)
    return int(days) if days else None


def overdue(library: "Library", days: int) -> tuple[list[str], list[str]]:
    """The exams and the clips that have been here for longer. An exam is as old as its newest
    clip, and keeps all its clips for as long as it stays. Public clips are nobody's record."""
    cutoff = {"cutoff": (now() - timedelta(days)).isoformat()}
    exams = (
        "SELECT id FROM exams WHERE examined_at < :cutoff AND id NOT IN (SELECT exam_id"
        " FROM exam_clips JOIN clips ON clips.id = clip_id WHERE added_at >= :cutoff)"
    )
    clips = (
        "SELECT id FROM clips WHERE added_at < :cutoff"
        f" AND id NOT IN (SELECT clip_id FROM exam_clips WHERE exam_id NOT IN ({exams}))"
    )
    with library.database.read() as db:
        return (
            [exam_id for (exam_id,) in db.execute(exams, cutoff)],
            [clip_id for (clip_id,) in db.execute(clips, cutoff) if not public_clip(clip_id)],
        )


def remove_what_is_due(library: "Library") -> None:
    def record(act: str, operation: str, ids: list[str]) -> None:
        entry = Entry(act=act, operation=operation, about=tuple(map(audit_code, ids)))
        library.audit.record(entry, required=True)

    for item in library.bin.expired():
        record("erase", "bin.expired", library.bin.codes(item))
        with suppress(ConflictError):  # Another process got there first.
            library.bin.erase(item)
    days = retention_days(library)
    exams, clips = overdue(library, days) if days else ([], [])
    if exams or clips:
        record("delete", "retention.expired", exams + clips)
        discard_copies(library.database)
        with library.bin.keeping(SYSTEM), library.database.write() as db:
            db.executemany("DELETE FROM exams WHERE id = ?", zip(exams))
            db.executemany("DELETE FROM clips WHERE id = ?", zip(clips))
            forget_unused(db)
