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
    DICOM = "dcm"
    CSV = "csv"
    JSON = "json"
    MP4 = "mp4"

    @classmethod
    def of(cls, path: Path) -> "ReportFormat":
        extension = path.suffix.lower().removeprefix(".")
        if extension not in list(cls):
            endings = ", ".join(f".{each}" for each in cls)
            raise LunglineError(f"{path.name}: a report's name must end in one of {endings}.")
        return cls(extension)

    @property
    def mime(self) -> str:
        special = {ReportFormat.CSV: "text/csv", ReportFormat.MP4: "video/mp4"}
        return special.get(self, f"application/{self.name.lower()}")

    def check(self, report: Report) -> None:
        """Raise, without the work of rendering, if the report cannot be written in this format."""
        if self is ReportFormat.DICOM:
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
            ReportFormat.DICOM: as_dicom,
            ReportFormat.CSV: as_csv,
            ReportFormat.JSON: as_json,
        }
        file.write(makers[self](report))

    def render(self, report: Report) -> bytes:
        buffer = io.BytesIO()
        self.write(report, buffer)
        return buffer.getvalue()
