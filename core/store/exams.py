"""Exams: which clip is in which zone, and what a clinician confirmed there."""

import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from lungline.core.clinical.exam import BLines, Exam, ZoneReading
from lungline.core.clinical.zones import Protocol, Zone
from lungline.core.errors import LunglineError

from .clips import set_patient
from .database import Database, optional_bool

_GONE = "That exam is no longer in the library."


class Exams:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, patient: str, protocol: Protocol, examined_at: datetime | None = None, note: str = ""
    ) -> Exam:
        when = examined_at or datetime.now().replace(microsecond=0)
        exam = Exam(uuid.uuid4().hex, patient, protocol, when, note)
        self._database.execute(
            "INSERT INTO exams VALUES (?, ?, ?, ?, ?)",
            (exam.id, exam.patient, protocol.value, when.isoformat(), exam.note),
        )
        return exam

    def edit(
        self, exam_id: str, *, patient: str, examined_at: datetime, note: str, refile: bool = False
    ) -> None:
        """`refile` files the exam's clips under `patient` too, whoever had them before."""
        with self._database.write() as db:
            exam = replace(_get(db, exam_id), patient=patient, note=note)
            db.execute(
                "UPDATE exams SET patient = ?, examined_at = ?, note = ? WHERE id = ?",
                (exam.patient, examined_at.isoformat(), exam.note, exam_id),
            )
            for clip_id in exam.clips.values() if refile else ():
                set_patient(db, clip_id, exam.patient)

    def delete(self, exam_id: str) -> None:
        """Remove the exam and its confirmations. Its clips stay in the library."""
        self._database.execute("DELETE FROM exams WHERE id = ?", (exam_id,))

    def all(self) -> list[Exam]:
        """The most recent first."""
        with self._database.read() as db:
            return _select(db, None)

    def get(self, exam_id: str) -> Exam:
        with self._database.read() as db:
            return _get(db, exam_id)

    def foreign_clips(self, exam: Exam) -> dict[str, str]:
        """Clip id to the other patient whom it is filed under or, if unfiled, whose exam has it."""
        rows = self._database.rows(
            "SELECT clips.id, coalesce(clips.patient, exams.patient) AS owner FROM clips"
            " LEFT JOIN exam_clips ON clip_id = clips.id LEFT JOIN exams ON exams.id = exam_id"
            " WHERE owner != ?",
            (exam.patient,),
        )
        return dict(map(tuple, rows))

    def assign(self, exam_id: str, clips: Mapping[Zone, str | None]) -> None:
        """Put clips in zones, or empty a zone with None.

        A clip has one place in an exam, so it leaves any other. A zone whose clip changes is no
        longer confirmed.
        """
        with self._database.write() as db:
            for zone, clip_id in clips.items():
                exam = _get(db, exam_id)
                if zone not in exam.protocol.zones:
                    raise LunglineError(f"An exam of {exam.protocol.label} has no zone {zone}.")
                if exam.clips.get(zone) == clip_id:
                    continue
                place = (exam_id, zone.code, clip_id)
                db.execute(
                    "DELETE FROM exam_clips WHERE exam_id = ? AND (zone = ? OR clip_id = ?)", place
                )
                if clip_id:
                    db.execute("INSERT INTO exam_clips VALUES (?, ?, ?)", place)

    def confirm(self, exam_id: str, zone: Zone, clip_id: str, reading: ZoneReading) -> None:
        """Record a reading of `clip_id`, unless someone has changed the zone's clip meanwhile."""
        with self._database.write() as db:
            if _get(db, exam_id).clips.get(zone) != clip_id:
                raise LunglineError(f"The clip in {zone.code} has changed. Look at it again.")
            db.execute(
                "INSERT OR REPLACE INTO zone_readings VALUES (:exam_id, :zone, :reader, :at,"
                " :b_lines, :consolidation, :effusion, :sliding, :aeration, :inadequate, :note)",
                vars(reading)
                | {"exam_id": exam_id, "zone": zone.code}
                | {"at": reading.confirmed_at.isoformat(timespec="seconds")},
            )

    def withdraw(self, exam_id: str, zone: Zone) -> None:
        self._database.execute(
            "DELETE FROM zone_readings WHERE exam_id = ? AND zone = ?", (exam_id, zone.code)
        )


def _get(db: sqlite3.Connection, exam_id: str) -> Exam:
    found = _select(db, exam_id)
    if not found:
        raise LunglineError(_GONE)
    return found[0]


def _select(db: sqlite3.Connection, exam_id: str | None) -> list[Exam]:
    places = defaultdict(list)
    for row in db.execute(
        "SELECT * FROM exam_clips LEFT JOIN zone_readings USING (exam_id, zone)"
        " WHERE :id IS NULL OR exam_id = :id",
        {"id": exam_id},
    ):
        places[row["exam_id"]].append(row)
    rows = db.execute(
        "SELECT * FROM exams WHERE :id IS NULL OR id = :id ORDER BY examined_at DESC, rowid DESC",
        {"id": exam_id},
    )
    return [_exam(row, places[row["id"]]) for row in rows]


def _exam(row: sqlite3.Row, places: list[sqlite3.Row]) -> Exam:
    protocol = Protocol(row["protocol"])
    by_code = {place["zone"]: place for place in places}
    filled = {zone: by_code[zone.code] for zone in protocol.zones if zone.code in by_code}
    return Exam(
        id=row["id"],
        patient=row["patient"],
        protocol=protocol,
        examined_at=datetime.fromisoformat(row["examined_at"]),
        note=row["note"],
        clips={zone: place["clip_id"] for zone, place in filled.items()},
        readings={zone: _reading(place) for zone, place in filled.items() if place["reader"]},
    )


def _reading(row: sqlite3.Row) -> ZoneReading:
    return ZoneReading(
        reader=row["reader"],
        b_lines=BLines(row["b_lines"]) if row["b_lines"] else None,
        consolidation=optional_bool(row["consolidation"]),
        effusion=optional_bool(row["effusion"]),
        sliding=optional_bool(row["sliding"]),
        aeration=row["aeration"],
        inadequate=bool(row["inadequate"]),
        note=row["note"],
        confirmed_at=datetime.fromisoformat(row["confirmed_at"]),
    )
