"""What SQL cannot do on the way to schema 2: fold names, and read the stored DICOM headers."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from lungline.core.clinical.names import name_key
from lungline.core.clinical.patient import Patient
from lungline.core.media.clip import open_clip
from lungline.core.media.errors import MediaError
from lungline.core.media.formats import HEAD_BYTES, Format, sniff
from lungline.core.media.reader import Study

from .intake.clips import insert_study
from .intake.studies import file_study
from .people.patients import named_in, register, with_id
from .people.readers import enrol, name_columns


def upgrade(db: sqlite3.Connection, home: Path) -> None:
    for table, column in sorted(name_columns(db), key=lambda place: place[0] != "readings"):
        for (typed,) in db.execute(f"SELECT {column} FROM {table}").fetchall():
            if name_key(typed) and (name := enrol(db, typed)) != typed:
                query = f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?"
                db.execute(query, (name, typed))

    studies: dict[str, Study] = {}
    for clip_id, file, typed in db.execute("SELECT id, file, typed_patient FROM clips").fetchall():
        if study := _study(home / "clips" / file):
            insert_study(db, clip_id, studies.setdefault(clip_id, study))
            # A clip that someone has filed under another ID stays there.
            if (patient := named_in(study)) and patient.goes_by(typed or ""):
                _file(db, "clips", clip_id, register(db, patient))
    for table in ("clips", "exams"):
        unfiled = f"SELECT id, typed_patient FROM {table} WHERE patient IS NULL"
        for row_id, typed in db.execute(unfiled).fetchall():
            if name_key(typed or ""):
                _file(db, table, row_id, _meant(db, typed, row_id))
        db.execute(f"ALTER TABLE {table} DROP COLUMN typed_patient")
    for clip_id, study in studies.items():
        file_study(db, clip_id, study)


def _meant(db: sqlite3.Connection, typed: str, exam_id: str) -> str:
    """An ID that proves to be several people's is told apart by an exam's clips, or not at all."""
    rows = db.execute(
        "SELECT patient FROM exam_clips JOIN clips ON clips.id = clip_id WHERE exam_id = ?",
        (exam_id,),
    )
    owners = {owner for (owner,) in rows}
    candidates = {p.label for p in with_id(db, typed)}
    chosen = candidates & owners or candidates
    return chosen.pop() if len(chosen) == 1 else register(db, Patient(typed))


def _file(db: sqlite3.Connection, table: str, row_id: str, label: str) -> None:
    db.execute(f"UPDATE {table} SET patient = ? WHERE id = ?", (label, row_id))


def _study(path: Path) -> Study | None:
    """A lost or damaged file must not keep the rest of the library from opening."""
    with suppress(OSError, MediaError), path.open("rb") as file:
        if sniff(file.read(HEAD_BYTES)) is Format.DICOM:
            with open_clip(path) as clip:
                return clip.info.study
    return None
