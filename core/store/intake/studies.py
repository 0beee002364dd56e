"""DICOM studies become exams as their clips come in, by whatever way."""

import sqlite3
import uuid
from datetime import datetime

import numpy as np

from lungline.core.clinical.exam import Tray
from lungline.core.clinical.names import LONGEST_NAME, natural_key, tidy_name
from lungline.core.clinical.patient import spoken
from lungline.core.clinical.zone_names import only_protocol
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.views import View
from lungline.core.media.reader import Study

# A poor picture of lung still took its turn in the scan, so it is not among these.
_NOT_LUNG = (View.OTHER_ORGAN, View.NOT_ULTRASOUND, View.M_MODE, View.COLOUR_DOPPLER)


def file_study(db: sqlite3.Connection, clip_id: str, study: Study) -> None:
    """Put a clip that is in no exam into its study's. Two patients never share one."""
    in_exam = db.execute("SELECT 1 FROM exam_clips WHERE clip_id = ?", (clip_id,)).fetchone()
    if in_exam or not study.study_instance_uid:
        return
    patient, name = db.execute(
        "SELECT patient, name FROM clips WHERE id = ?", (clip_id,)
    ).fetchone()
    when = study.scanned_at or datetime.now().replace(microsecond=0)
    protocol = only_protocol([study.description, name])
    stated = {
        "stated_name": "" if patient else study.patient_name,
        "accession": study.accession_number,
        "operator": "; ".join(map(spoken, study.operators_name.split("\\"))),
        "machine": study.machine,
    }
    values = {key: tidy_name(text)[: 2 * LONGEST_NAME] for key, text in stated.items()} | {
        "uid": study.study_instance_uid,
        "patient": patient,
        "when": when.isoformat(),
        "dated": study.scanned_at is not None,
        "protocol": protocol or "",
    }
    known = db.execute(
        "SELECT id FROM exams WHERE study_uid = :uid AND patient IS :patient"
        " AND name_key(stated_name) = name_key(:stated_name)",
        values,
    ).fetchone()
    values["id"] = known[0] if known else uuid.uuid4().hex
    db.execute(
        "INSERT INTO exams (id, patient, protocol, examined_at, note, study_uid, stated_name,"
        " dated, accession, operator, machine) VALUES (:id, :patient, :protocol, :when, '', :uid,"
        " :stated_name, :dated, :accession, :operator, :machine) ON CONFLICT (id) DO UPDATE SET"
        " examined_at = iif(:dated AND (NOT dated OR :when < examined_at), :when, examined_at),"
        " dated = dated OR :dated, protocol = iif(protocol = '', :protocol, protocol),"
        " accession = iif(accession = '', :accession, accession),"
        " operator = iif(operator = '', :operator, operator),"
        " machine = iif(machine = '', :machine, machine)"
        " WHERE id NOT IN (SELECT exam_id FROM signatures)",
        values,
    )
    place = (values["id"], clip_id, Tray.WAITING, turn(name, study))
    db.execute("INSERT INTO exam_clips VALUES (?, ?, ?, ?)", place)


def turn(name: str, study: Study | None) -> str:
    """Sorts clips by the scanner's clock, then by its numbers, then by their names."""
    study = study or Study()
    parts = (study.scanned_at or "~", study.series_number, study.instance_number, name)
    return natural_key(" ".join(map(str, parts)))


def set_aside_unless_lung(db: sqlite3.Connection, clip_id: str, analysis: Analysis) -> None:
    """Only a clip that nobody has placed is moved."""
    if np.isin(analysis.view, _NOT_LUNG).sum() > 0.8 * len(analysis):
        query = "UPDATE exam_clips SET place = ? WHERE clip_id = ? AND place = ?"
        db.execute(query, (Tray.ASIDE, clip_id, Tray.WAITING))
