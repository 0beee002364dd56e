"""Checks on a file that a command will write, made before any work is done."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, cast

from lungline.core.errors import LunglineError
from lungline.core.media.formats import SUFFIXES

_NOT_CSV = SUFFIXES | {".json", ".ods", ".pdf", ".xls", ".xlsx", ".zip"}


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise LunglineError(f"{path} cannot be written: there is no folder {path.parent}.")


def check_csv_name(path: Path, *, may_compress: bool = True) -> None:
    check_folder(path)
    suffix = path.suffix.lower()
    if str(path) == "-" or suffix in _NOT_CSV or (suffix == ".gz" and not may_compress):
        raise LunglineError(f"{path} would be written as a plain CSV file. Name a .csv file.")


def check_table(path: Path, columns: Sequence[str], later: Sequence[str] = ()) -> None:
    """A table may replace an earlier one of its kind, but not the user's labels or results.

    An earlier one starts with `columns`, and may have any of the `later` ones.
    """
    check_csv_name(path)
    if later and path.is_file():
        with _open(path) as file:
            header = file.readline(1 << 16).decode(errors="replace").rstrip("\r\n").split(",")
        if header[: len(columns)] == list(columns) and set(header) <= {*columns, *later}:
            return
    _check_replaces(path, f"{','.join(columns)}\r\n".encode(), "a table with these columns")


def check_document(path: Path, start: bytes, kind: str) -> None:
    """The same for a document, whose `kind` is known by its first bytes."""
    check_folder(path)
    _check_replaces(path, start, kind)


def _check_replaces(path: Path, start: bytes, kind: str) -> None:
    if not path.exists():
        return
    if path.is_file():
        with _open(path) as file:
            if file.read(len(start)) in (b"", start):
                return
    raise LunglineError(f"{path} exists and is not {kind}. Name another file, or delete it.")


def _open(path: Path) -> BinaryIO:
    return cast(BinaryIO, (gzip.open if path.suffix == ".gz" else open)(path, "rb"))
