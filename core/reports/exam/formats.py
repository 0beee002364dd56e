"""The formats that a report is written in."""

import io
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

from lungline.core.errors import LunglineError

from .content import Report
from .dicom import as_dicom, source_study
from .document import as_pdf
from .movie import readable_clips, write_mp4
from .records import as_csv, as_json


class ReportFormat(StrEnum):
    """The value is the file's extension."""

    PDF = "pdf"
    SR = "sr.dcm"
    DICOM = "dcm"
    CSV = "csv"
    JSON = "json"
    MP4 = "mp4"

    @classmethod
    def of(cls, path: Path) -> "ReportFormat":
        for each in cls:
            if path.name.lower().endswith(f".{each}"):
                return each
        endings = ", ".join(f".{each}" for each in cls)
        raise LunglineError(f"{path.name}: a report's name must end in one of {endings}.")

    @property
    def mime(self) -> str:
        special = {"CSV": "text/csv", "MP4": "video/mp4", "SR": "application/dicom"}
        return special.get(self.name, f"application/{self.name.lower()}")

    def check(self, report: Report) -> None:
        """Raise, without the work of rendering, if the report cannot be written in this format."""
        if self in (ReportFormat.DICOM, ReportFormat.SR):
            source_study(report)
        elif self is ReportFormat.MP4:
            readable_clips(report)

    def write(self, report: Report, file: BinaryIO) -> None:
        """A video goes to the file as it is made, since it grows with its clips."""
        if self is ReportFormat.MP4:
            write_mp4(report, file)
            return
        makers = {
            ReportFormat.PDF: as_pdf,
            ReportFormat.SR: _as_structured_report,
            ReportFormat.DICOM: as_dicom,
            ReportFormat.CSV: as_csv,
            ReportFormat.JSON: as_json,
        }
        file.write(makers[self](report))

    def render(self, report: Report) -> bytes:
        buffer = io.BytesIO()
        self.write(report, buffer)
        return buffer.getvalue()


def _as_structured_report(report: Report) -> bytes:
    from .structured import as_structured_report  # highdicom is slow to import

    return as_structured_report(report)
