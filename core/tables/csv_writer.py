"""The one CSV writer. Text that a spreadsheet would run as a formula stays text."""

import csv
import gzip
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from lungline.core.errors import LunglineError
from lungline.core.files import atomic_write

Row = Mapping[str, object]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cell(value: object) -> str:
    """A value as a cell: None and NaN empty, truth as 1 or 0, numbers in full, text made safe."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, int | float):
        return str(int(value) if isinstance(value, bool) else value)
    text = str(value)
    return f"'{text}" if _looks_like_formula(text) else text


def unescaped(text: str) -> str:
    """The text that `cell` was given."""
    return text[1:] if text.startswith("'") and _looks_like_formula(text) else text


def write_rows(stream: TextIO, columns: Sequence[str], rows: Iterable[Row], header: bool) -> None:
    """Write rows to a stream opened with `newline=""`. A column that a row lacks is empty."""
    writer = csv.writer(stream)
    if header:
        writer.writerow(map(cell, columns))
    writer.writerows([cell(row.get(column)) for column in columns] for row in rows)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write a whole table or none of it, as UTF-8; compressed if the name ends in `.gz`."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with (
            atomic_write(path) as temporary,
            opener(
                temporary, "wt", encoding="utf-8", errors="backslashreplace", newline=""
            ) as stream,
        ):
            write_rows(stream, columns, rows, header=True)
    except OSError as error:
        raise LunglineError(f"{path} cannot be written: {error.strerror}.") from error


def table_bytes(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    """A table to download, with the byte-order mark that Excel needs to show accents."""
    stream = io.StringIO(newline="")
    write_rows(stream, columns, rows, header=True)
    return stream.getvalue().encode("utf-8-sig", "backslashreplace")


def _looks_like_formula(text: str) -> bool:
    # Leading apostrophes are looked past, so that escaping can always be undone.
    return text.lstrip("' ").startswith(_FORMULA_STARTS)
