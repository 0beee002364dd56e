"""The PDF as a DICOM Encapsulated PDF (PS3.3 A.45.1), filed in the study of its clips."""

import io
import re
import uuid
from importlib.metadata import version

from pydicom import Dataset, FileMetaDataset, uid

from lungline.core.errors import LunglineError
from lungline.core.media.reader import Study

from .content import Report
from .dicom_values import fitted, made_legal, uid_from
from .document import as_pdf

_SERIES_NUMBER = 900  # Viewers sort by it, so the report follows the clips.


def source_study(report: Report) -> list[Study]:
    """The clips of the study that most of them come from. Empty when none is a DICOM file."""
    studies = [clip.study for clip in report.clips if clip.study]
    if _disagree(studies):
        raise LunglineError(
            "These clips belong to different patients in DICOM, so the report cannot join a study."
        )
    # One stray DICOM clip must not carry the whole exam into someone else's record.
    owners = {clip.patient or report.patient for clip in report.clips if clip.model or clip.reading}
    if studies and len(owners) > 1:
        remedy = (
            "file them under one patient with Edit on the Exam page"
            if report.exam
            else "give the DICOM patient's ID with --patient"
        )
        raise LunglineError(
            "These clips are not all filed under the same patient, so the report cannot join a "
            f"study. If they are all one person's, {remedy}."
        )
    return report.sources


def _disagree(studies: list[Study]) -> bool:
    """An ID alone is not enough: scanners and anonymisers give many people the same one."""
    keys = [study.patient_id or study.patient_name for study in studies]
    names = [re.sub(r"\W", "", study.patient_name).casefold() for study in studies]
    births = [re.sub(r"\D", "", study.patient_birth_date) for study in studies]
    return any(len(set(values) - {""}) > 1 for values in (keys, names, births))


def as_dicom(report: Report) -> bytes:
    sources = list(map(made_legal, source_study(report)))
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"  # UTF-8
    describe_study(dataset, report)
    _describe_document(dataset, report)
    references = {s.sop_instance_uid: s for s in sources if s.sop_class_uid and s.sop_instance_uid}
    if references:
        dataset.SourceInstanceSequence = list(map(_reference, references.values()))
    pdf = as_pdf(report)
    dataset.MIMETypeOfEncapsulatedDocument = "application/pdf"
    dataset.EncapsulatedDocumentLength = len(pdf)
    dataset.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def _new_study(report: Report) -> Study:
    when = report.exam.examined_at if report.exam else report.made_at
    patient = fitted(re.sub(r"[=^]", " ", report.patient), 64)
    return Study(
        patient_id=patient,
        patient_name=patient and f"{fitted(patient, 63)}^",
        study_id=report.exam.short_id if report.exam else "",
        study_date=f"{when:%Y%m%d}",
        study_time=f"{when:%H%M%S}",
    )


def describe_study(dataset: Dataset, report: Report) -> None:
    """The patient and study under which every DICOM report is filed."""
    sources = source_study(report)
    study = made_legal(sources[0]) if sources else _new_study(report)
    # Every report on one stored exam lands in the same study, as do the formats of one on files.
    own = uuid.UUID(report.exam.id) if report.exam else report.id
    dataset.StudyInstanceUID = study.study_instance_uid or uid_from(own)
    dataset.PatientID = study.patient_id
    dataset.PatientName = study.patient_name
    dataset.AccessionNumber = study.accession_number
    dataset.PatientSex = study.patient_sex
    dataset.PatientBirthDate = study.patient_birth_date
    dataset.StudyDate, dataset.StudyTime = study.study_date, study.study_time
    dataset.StudyID = study.study_id
    dataset.ReferringPhysicianName = study.referring_physician_name


def _describe_document(dataset: Dataset, report: Report) -> None:
    dataset.SOPClassUID = uid.EncapsulatedPDFStorage
    dataset.SOPInstanceUID = uid.generate_uid(None)
    dataset.SeriesInstanceUID = uid.generate_uid(None)
    dataset.Modality = "DOC"
    dataset.SeriesNumber, dataset.InstanceNumber = _SERIES_NUMBER, 1
    dataset.SeriesDescription = "Lungline report (research and teaching)"
    dataset.Manufacturer = "Lungline"
    dataset.SoftwareVersions = version("lungline")
    dataset.ConversionType = "WSD"
    dataset.ContentDate = f"{report.made_at:%Y%m%d}"
    dataset.ContentTime = f"{report.made_at:%H%M%S}"
    dataset.AcquisitionDateTime = f"{report.exam.examined_at:%Y%m%d%H%M%S}" if report.exam else ""
    dataset.BurnedInAnnotation = "YES"  # The PDF names the patient.
    dataset.DocumentTitle = report.title
    dataset.ConceptNameCodeSequence = []
    dataset.VerificationFlag = "VERIFIED" if report.signature else "UNVERIFIED"


def _reference(study: Study) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID = study.sop_class_uid
    item.ReferencedSOPInstanceUID = study.sop_instance_uid
    return item
