"""Tell a file's format from its first bytes: names and extensions are often wrong or missing."""

from enum import Enum

HEAD_BYTES = 132
# A series of frames is packed as a zip, whose first name starts like this at its 30th byte.
SERIES_FOLDER = "lungline-series/"


class Format(Enum):
    DICOM = "DICOM"
    IMAGE = "image"
    VIDEO = "video"
    SERIES = "series"


IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".gif", ".m2ts", ".m2v", ".m4v", ".mkv"}
    | {".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"}
)
SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {".dcm", ".dicom"}

_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0")
_VIDEO_STARTS = (
    b"GIF8",
    b"OggS",
    b"FLV\1",
    b"\x1a\x45\xdf\xa3",
    b"\x30\x26\xb2\x75",
    b"\0\0\1\xba",
)


def sniff(head: bytes) -> Format | None:
    """The format that a file starting with `head` announces, if any."""
    if head.startswith(b"PK") and head.startswith(SERIES_FOLDER.encode(), 30):
        return Format.SERIES
    # Before TIFF: a DICOM preamble may hold a TIFF header. Old exports have no preamble at all.
    if head[128:132] == b"DICM" or (head[:2] in (b"\2\0", b"\x08\0") and head[3:4] == b"\0"):
        return Format.DICOM
    is_bmp = head[:2] == b"BM" and head[15:18] == b"\0\0\0"
    if head.startswith(_IMAGE_STARTS) or is_bmp or head[8:12] == b"WEBP":
        return Format.IMAGE
    if head.startswith(_VIDEO_STARTS) or head[4:8] == b"ftyp" or head[8:12] == b"AVI ":
        return Format.VIDEO
    return None
