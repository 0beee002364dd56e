"""A scanner's patient and study fields, as values that DICOM allows (PS3.5 6.2).

Scanners break these rules and are read anyway. What Lungline writes must keep them.
"""

import re
import uuid
from datetime import datetime

from lungline.core.media.reader import Study

# The fields by which a PACS files a report, so that the user is told if one cannot be copied.
_IDENTIFIERS = {
    "study_instance_uid": "study UID",
    "patient_id": "patient ID",
    "issuer_of_patient_id": "issuer of the patient ID",
    "patient_name": "patient's name",
    "accession_number": "accession number",
}


def made_legal(study: Study) -> Study:
    """An identifier is kept whole or not at all: shortened, it could be someone else's."""
    return Study(
        patient_id=_whole(study.patient_id, 64),
        issuer_of_patient_id=_whole(study.issuer_of_patient_id, 64),
        patient_name=_name(study.patient_name),
        patient_birth_date=_date(study.patient_birth_date),
        patient_sex=_matching(study.patient_sex.upper(), "[MFO]"),
        study_instance_uid=_study_uid(study.study_instance_uid),
        study_id=_whole(study.study_id, 16),
        study_date=_date(study.study_date),
        study_time=_time(study.study_time),
        accession_number=_whole(study.accession_number, 16),
        referring_physician_name=_name(study.referring_physician_name),
        series_instance_uid=_uid(study.series_instance_uid),
        sop_class_uid=_uid(study.sop_class_uid),
        sop_instance_uid=_uid(study.sop_instance_uid),
    )


def altered_identifiers(study: Study) -> list[str]:
    legal = made_legal(study)
    return [
        words for key, words in _IDENTIFIERS.items() if getattr(legal, key) != getattr(study, key)
    ]


def fitted(text: str, most: int) -> str:
    """One value, without control codes. DICOM's limits count characters, not bytes."""
    plain = re.sub(r"[\0-\x1f\x7f-\x9f\\]", " ", text)
    return plain.encode(errors="ignore").decode()[:most].rstrip()


def uid_from(number: uuid.UUID) -> str:
    """PS3.5 B.2."""
    return f"2.25.{number.int}"


def _study_uid(text: str) -> str:
    """An illegal UID always gets the same stand-in, so reports on one study stay together."""
    return _uid(text) or (text and uid_from(uuid.uuid5(uuid.NAMESPACE_OID, ascii(text))))


def _uid(text: str) -> str:
    """The root 2.999 is for examples."""
    return _matching(_whole(text, 64), r"(?!2\.999\b)[12](\.(0|[1-9]\d*))+")


def _name(text: str) -> str:
    """At most three ways of writing it, of five parts and 64 characters each."""
    forms = ["^".join(form.split("^")[:5]) for form in text.split("=")[:3]]
    return "=".join(fitted(form, 64) for form in forms)


def _date(text: str) -> str:
    """Old scanners write 2004.08.26."""
    digits = _matching(re.sub("[.-]", "", text), r"[12]\d{7}")
    try:
        datetime.strptime(digits, "%Y%m%d")
    except ValueError:
        return ""
    return digits


def _time(text: str) -> str:
    """Old scanners write 18:50:59."""
    return _matching(text.replace(":", ""), r"([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?")


def _whole(text: str, most: int) -> str:
    return text if fitted(text, most) == text else ""


def _matching(text: str, pattern: str) -> str:
    return text if re.fullmatch(pattern, text, re.ASCII) else ""
