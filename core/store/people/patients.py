"""Patients' records. Nobody is filed under one by guess."""

import itertools
import sqlite3
from dataclasses import replace
from datetime import date

from lungline.core.clinical.names import checked_name, name_key
from lungline.core.clinical.patient import Patient
from lungline.core.errors import ConflictError, LunglineError
from lungline.core.media.reader import Study
from lungline.core.store.database import Database

_NEEDS_ID = "A patient needs an ID."


class SharedIdError(LunglineError):
    """A typed ID fits more than one patient."""


class Patients:
    """A record lasts for as long as a clip or an exam is filed under it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, Patient]:
        """By label."""
        rows = self._database.rows("SELECT * FROM patients ORDER BY label_key")
        return {row["label"]: patient_in(row) for row in rows}

    def get(self, text: str) -> Patient:
        """By label, or by an ID that only one patient has."""
        with self._database.read() as db:
            patient = called(db, text)
        if patient is None:
            raise LunglineError(f"There is no patient “{text}”.")
        return patient

    def filed_under(self, label: str) -> list[str]:
        """The ids of their exams and clips."""
        query = (
            "SELECT id FROM exams WHERE patient = ?1 UNION SELECT id FROM clips WHERE patient = ?1"
        )
        return [each for (each,) in self._database.rows(query, (label,))]

    def edit(self, seen: Patient, new: Patient) -> str:
        """Correct a record, for all its clips and exams, and return its label."""
        checked_name(new.id, _NEEDS_ID)
        for part in filter(None, (new.issuer, new.name)):
            checked_name(part, "")
        with self._database.write() as db:
            _check(db, seen)
            if any(p.may_be(new) and p.label != seen.label for p in with_id(db, new.id)):
                raise LunglineError(
                    f"Another patient has the ID {new.id}. If they are one person, merge the two."
                )
            label = _store(db, replace(new, label=seen.label))
            _label_all(db, seen.id)
            return label

    def merge(self, seen: Patient, into: Patient) -> None:
        """File all of one patient's clips and exams under another, whose details are kept."""
        with self._database.write() as db:
            _check(db, seen)
            _check(db, into)
            if seen.label == into.label:
                raise LunglineError("Choose two different patients.")
            for table in ("clips", "exams"):
                query = f"UPDATE {table} SET patient = ? WHERE patient = ?"
                db.execute(query, (into.label, seen.label))
            _store(db, _filled_in(into, seen))
            forget_unused(db)


def named_in(study: Study | None) -> Patient | None:
    """A name alone identifies nobody: many a scanner calls everyone "Anonymous"."""
    if study is None or not name_key(study.patient_id):
        return None
    issuer, name = study.issuer_of_patient_id, study.patient_name
    return Patient(study.patient_id, issuer, name, study.birth_date)


def with_id(db: sqlite3.Connection, patient_id: str) -> list[Patient]:
    query = "SELECT * FROM patients WHERE id_key = ? ORDER BY rowid"
    return list(map(patient_in, db.execute(query, (name_key(patient_id),))))


def called(db: sqlite3.Connection, text: str) -> Patient | None:
    """The patient whom a typed label or ID means."""
    row = db.execute("SELECT * FROM patients WHERE label_key = ?", (name_key(text),)).fetchone()
    if row:
        return patient_in(row)
    if several := with_id(db, text):
        labels = " or ".join(f"“{patient.label}”" for patient in several)
        raise SharedIdError(f"More than one patient has the ID {text}. Say which: {labels}.")
    # "1001 (North)" still means its patient when nobody else has that ID any more.
    return next((p for p in with_id(db, text.rpartition(" (")[0]) if p.goes_by(text)), None)


def register(db: sqlite3.Connection, patient: Patient | str) -> str:
    """The label of this patient's record, which is made if there is none."""
    if isinstance(patient, str):
        known = called(db, patient)
        return known.label if known else _store(db, Patient(checked_name(patient, _NEEDS_ID)))
    fitting = [known for known in with_id(db, patient.id) if known.may_be(patient)]
    if patient in fitting:
        return fitting[fitting.index(patient)].label
    only = fitting[0] if len(fitting) == 1 else None
    return _store(db, _filled_in(only, patient) if only else replace(patient, label=""))


def forget_unused(db: sqlite3.Connection) -> None:
    """Call this after deleting or refiling, so that no name outlasts its clips and exams."""
    gone = db.execute(
        "DELETE FROM patients WHERE NOT EXISTS (SELECT 1 FROM clips WHERE patient = label)"
        " AND NOT EXISTS (SELECT 1 FROM exams WHERE patient = label) RETURNING id"
    )
    for (patient_id,) in gone.fetchall():
        _label_all(db, patient_id)


def _check(db: sqlite3.Connection, seen: Patient) -> None:
    if not any(p == seen and p.label == seen.label for p in with_id(db, seen.id)):
        raise ConflictError(
            f"Not saved: patient {seen.label} was changed elsewhere. Look at it again."
        )


def _filled_in(known: Patient, other: Patient) -> Patient:
    return replace(
        known, name=known.name or other.name, birth_date=known.birth_date or other.birth_date
    )


def _store(db: sqlite3.Connection, patient: Patient) -> str:
    """A patient without a label is new, and is stored under none until it has been given one."""
    born = patient.birth_date and patient.birth_date.isoformat()
    (row_id,) = db.execute(
        "INSERT INTO patients VALUES (:label, :id, :key, '', :issuer, :name, :born)"
        " ON CONFLICT (label) DO UPDATE SET id = :id, id_key = :key, issuer = :issuer,"
        " name = :name, birth_date = :born RETURNING rowid",
        vars(patient) | {"key": name_key(patient.id), "born": born},
    ).fetchone()
    _label_all(db, patient.id)
    return db.execute("SELECT label FROM patients WHERE rowid = ?", (row_id,)).fetchone()[0]


def _label_all(db: sqlite3.Connection, patient_id: str) -> None:
    """Name the patients who share an ID apart. Clips and exams follow by the foreign key."""
    group = with_id(db, patient_id)
    for patient in sorted(group, key=lambda patient: not patient.label):
        same_issuer = sum(name_key(p.issuer) == name_key(patient.issuer) for p in group)
        asides = [patient.issuer] * (len(group) > 1 and bool(patient.issuer))
        # Labels are exported, so people are told apart by a number and not by their names.
        numbered = ([*asides, f"person {n}"] for n in itertools.count(1))
        for aside in itertools.chain([asides] * (same_issuer == 1), numbered):
            label = f"{patient.id} ({', '.join(aside)})" if aside else patient.id
            if label == patient.label or _relabel(db, patient.label, label):
                break


def _relabel(db: sqlite3.Connection, old: str, new: str) -> bool:
    query = "UPDATE OR IGNORE patients SET label = ?, label_key = ? WHERE label = ?"
    return bool(db.execute(query, (new, name_key(new), old)).rowcount)


def patient_in(row: sqlite3.Row) -> Patient:
    born = date.fromisoformat(row["birth_date"]) if row["birth_date"] else None
    return Patient(row["id"], row["issuer"], row["name"], born, row["label"])
