"""What a reader of one file format provides to `open_clip`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

CUT_SHORT = "the file is cut short"
DAMAGED = "some frames are damaged"


@dataclass(frozen=True, slots=True)
class Study:
    """The DICOM fields that let a report be filed with its clip. Empty where the file has none."""

    patient_id: str = ""
    patient_name: str = ""
    patient_birth_date: str = ""
    patient_sex: str = ""
    study_instance_uid: str = ""
    study_id: str = ""
    study_date: str = ""
    study_time: str = ""
    accession_number: str = ""
    referring_physician_name: str = ""
    sop_class_uid: str = ""
    sop_instance_uid: str = ""


@dataclass(frozen=True, slots=True)
class ClipInfo:
    """What a file says about itself. None means that it does not say.

    Attributes:
        fps: Mean frame rate.
        frame_count: For progress bars; in a video file it can be an estimate.
        mm_per_pixel: Scale of the picture.
        region: Where the scanner drew the scan: x0, y0, x1, y1 in picture pixels.
        is_still: The file holds a single image.
        taken_s: When a DICOM file's first frame was taken, on the scanner's clock; or NaN.
        study: Patient and study of a DICOM file.
    """

    fps: float | None = None
    frame_count: int | None = None
    mm_per_pixel: float | None = None
    region: tuple[int, int, int, int] | None = None
    is_still: bool = False
    study: Study | None = None
    taken_s: float = math.nan


class Picture(NamedTuple):
    time_s: float
    pixels: np.ndarray
    after_gap: bool = False


class Reader(ABC):
    """One pass over one open file."""

    info: ClipInfo
    partial: str | None = None

    @abstractmethod
    def pictures(self) -> Iterator[Picture]:
        """Decode in order, one at a time, setting `partial` if any are missing or damaged."""

    def close(self) -> None:  # noqa: B027 - most readers hold nothing but the caller's file
        """Release the decoder. The file stays open."""


def plausible_fps(rate: float | None) -> float | None:
    """Drop the zeros and clock rates that files state in place of a frame rate."""
    return float(rate) if rate and 0.1 <= rate <= 500 else None
