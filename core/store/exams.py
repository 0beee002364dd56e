"""Exams: whose they are, and which clip is in which zone. Confirmations belong to the clips."""

import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.patient import Patient
from lungline.core.clinical.reading import Reading
from lungline.core.clinical.zones import Protocol, Zone
from lungline.core.errors import ConflictError, LunglineError

from .database import Database
from .old_copies import discard_copies
from .patients import forget_unused, register
from .readings import add_reading, last, select_readings

LONGEST_EXAM_NOTE = 1000


class Exams:
    """A change takes the exam as its author saw it, and is refused if that part has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self,
        patient: Patient | str,
        protocol: Protocol,
        examined_at: datetime | None = None,
        note: str = "",
    ) -> Exam:
        exam_id, when = uuid.uuid4().hex, examined_at or datetime.now().replace(microsecond=0)
        with self._database.write() as db:
            db.execute(
                "INSERT INTO exams (id, patient, protocol, examined_at, note) VALUES (?,?,?,?,?)",
                (exam_id, _label(db, patient), protocol.value, when.isoformat(), _note(note)),
            )
            return _get(db, exam_id)

    def edit(
        self, seen: Exam, *, patient: str, examined_at: datetime, note: str, refile: bool = False
    ) -> None:
        """`refile` files the exam's clips under `patient` too, whoever had them before."""
        with self._database.write() as db:
            _unchanged(db, seen, "patient", "examined_at", "note", *["clips"] * refile)
            label = _label(db, patient)
            db.execute(
                "UPDATE exams SET patient = ?, examined_at = ?, note = ? WHERE id = ?",
                (label, examined_at.isoformat(), _note(note), seen.id),
            )
            for clip_id in seen.clips.values() if refile else ():
                db.execute("UPDATE clips SET patient = ? WHERE id = ?", (label, clip_id))
            forget_unused(db)

    def delete(self, seen: Exam) -> None:
        """Its clips stay in the library, with their readings."""
        discard_copies(self._database)
        with self._database.write() as db:
            _unchanged(db, seen, "patient", "note", "clips")
            db.execute("DELETE FROM exams WHERE id = ?", (seen.id,))
            forget_unused(db)

    def all(self) -> list[Exam]:
        """The most recent first."""
        with self._database.read() as db:
            return _select(db, "1")

    def get(self, exam_id: str) -> Exam:
        with self._database.read() as db:
            return _get(db, exam_id)

    def foreign_clips(self, exam: Exam) -> dict[str, str]:
        """Clip id to the other patient whom it is filed under or, if unfiled, whose exam has it."""
        with self._database.read() as db:
            return {clip_id: owner for clip_id, owner in owners(db) if owner != exam.patient}

    def placed_clips(self) -> set[str]:
        return {clip_id for (clip_id,) in self._database.rows("SELECT clip_id FROM exam_clips")}

    def claim(self, seen: Exam, clip_ids: Iterable[str]) -> None:
        """File under the exam's patient those of the clips that are nobody else's."""
        with self._database.write() as db:
            _unchanged(db, seen, "patient")
            others = {clip_id for clip_id, owner in owners(db) if owner != seen.patient}
            query = "UPDATE clips SET patient = ? WHERE id = ?"
            db.executemany(query, [(seen.patient, each) for each in set(clip_ids) - others])

    def assign(self, seen: Exam, clips: Mapping[Zone, str | None]) -> Exam:
        """Put clips in zones, or empty a zone with None.

        A clip has one place in an exam, so it leaves any other. Its readings go where it goes.
        """
        with self._database.write() as db:
            now = _unchanged(db, seen, "patient").clips
            for zone, clip_id in clips.items():
                if zone not in seen.protocol.zones:
                    raise LunglineError(f"An exam of {seen.protocol.label} has no zone {zone}.")
                for touched in {zone, *(z for z in now if now[z] == clip_id)}:
                    if now.get(touched) not in (seen.clips.get(touched), clips.get(touched, "")):
                        raise _moved(touched)
                place = (seen.id, zone.code, clip_id)
                db.execute(
                    "DELETE FROM exam_clips WHERE exam_id = ? AND (zone = ? OR clip_id = ?)", place
                )
                if clip_id:
                    db.execute("INSERT INTO exam_clips VALUES (?, ?, ?)", place)
            return _get(db, seen.id)

    def confirm(
        self, exam_id: str, zone: Zone, reading: Reading, based_on: int | None = None
    ) -> Reading:
        """Add a reading, unless its clip has left the zone meanwhile."""
        with self._database.write() as db:
            if _get(db, exam_id).clips.get(zone) != reading.clip_id:
                raise _moved(zone)
            return add_reading(db, reading, based_on)


def owners(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Each clip with its patient or, if it is unfiled, with each patient whose exam has it."""
    rows = db.execute(
        "SELECT DISTINCT clips.id, coalesce(clips.patient, exams.patient) AS owner FROM clips"
        " LEFT JOIN exam_clips ON clip_id = clips.id LEFT JOIN exams ON exams.id = exam_id"
        " WHERE owner IS NOT NULL"
    )
    return list(map(tuple, rows))


def _label(db: sqlite3.Connection, patient: Patient | str) -> str:
    if not (patient.strip() if isinstance(patient, str) else patient.id):
        raise LunglineError("An exam needs a patient.")
    return register(db, patient)


def _note(text: str) -> str:
    if len(text) > LONGEST_EXAM_NOTE:
        raise LunglineError(f"A note may have at most {LONGEST_EXAM_NOTE:,} characters.")
    return text.strip()


def _moved(zone: Zone) -> ConflictError:
    return ConflictError(f"The clip in {zone.code} was changed elsewhere. Look at it again.")


def _unchanged(db: sqlite3.Connection, seen: Exam, *parts: str) -> Exam:
    exam = _get(db, seen.id)
    if any(getattr(exam, part) != getattr(seen, part) for part in parts):
        raise ConflictError(
            f"This exam was changed elsewhere, and is now {exam.title}. Look at it again."
        )
    return exam


def _get(db: sqlite3.Connection, exam_id: str) -> Exam:
    found = _select(db, "id = ?", exam_id)
    if not found:
        raise LunglineError("That exam is no longer in the library.")
    return found[0]


def _select(db: sqlite3.Connection, where: str, *parameters: str) -> list[Exam]:
    placed = f"FROM exam_clips WHERE exam_id IN (SELECT id FROM exams WHERE {where})"
    places: dict[str, dict[str, str]] = defaultdict(dict)
    for exam_id, code, clip_id in db.execute(f"SELECT exam_id, zone, clip_id {placed}", parameters):
        places[exam_id][code] = clip_id
    readings = defaultdict(list)
    among = last(f"confirms AND clip_id IN (SELECT clip_id {placed})")
    for reading in select_readings(db, among, *parameters):
        if not reading.is_blank:
            readings[reading.clip_id].append(reading)

    def exam(row: sqlite3.Row) -> Exam:
        protocol, own = Protocol(row["protocol"]), places[row["id"]]
        clips = {zone: own[zone.code] for zone in protocol.zones if zone.code in own}
        confirmations = {zone: readings[c] for zone, c in clips.items() if c in readings}
        when = datetime.fromisoformat(row["examined_at"])
        return Exam(row["id"], row["patient"], protocol, when, row["note"], clips, confirmations)

    query = f"SELECT * FROM exams WHERE {where} ORDER BY examined_at DESC, rowid DESC"
    return list(map(exam, db.execute(query, parameters)))
