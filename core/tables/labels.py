"""Reading a labels table as people really save it. No row is ever dropped in silence."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from lungline.core.clinical.findings import MODELLED, Finding
from lungline.core.errors import LunglineError

from .csv_writer import unescaped
from .sheets import Sheet, TableFile, open_sheets, word

# For file pickers.
LABEL_FILE_TYPES = ("csv", "tsv", "txt", "xlsx", "xls", "ods")

_FILE = ("file name", "file path", "path", "clip", "clip name", "clip id", "video", "name")
_HEADINGS = {
    "file": _FILE,
    "b_lines": ("b line", "has b lines", "b lines present", "label", "class"),
    "consolidation": ("consolidations", "has consolidation", "consolidation present"),
    "patient": ("patient id", "patient number", "subject", "subject id", "mrn", "patient name"),
    **dict.fromkeys(("doubtful", "sha256", "dataset", "site", "probe", "frame"), ()),
}
_YES = {"yes", "y", "true", "t", "positive", "pos", "present", "ja", "oui", "si", "sí", "sim"}
_NO = {"no", "n", "false", "f", "negative", "neg", "absent", "nein", "nee", "non", "não"}
_ANSWERS = {
    **dict.fromkeys(_YES | {"wahr", "vrai", "verdadero", "vero", "waar"}, True),
    **dict.fromkeys(_NO | {"falsch", "faux", "falso", "onwaar"}, False),
}
_ANSWERS_FOR = {
    "b_lines": {
        **dict.fromkeys(("b", "bline", "blines", "mild", "moderate", "severe"), True),
        **dict.fromkeys(("a", "aline", "alines", "noblines"), False),
    },
    "consolidation": {"consolidation": True, "noconsolidation": False},
}
_UNKNOWN = {"", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "unknown"}


@dataclass(frozen=True)
class LabelRow:
    """One row. `labels` holds only the findings that it answers: empty is never "no".

    `columns` has every other cell by its heading, such as `site`, `probe` and `sha256`.
    A `doubtful` label is reported on, but never used to train or to choose a threshold.
    """

    line: int
    file: str
    labels: Mapping[Finding, bool]
    patient: str | None
    doubtful: bool
    columns: Mapping[str, str]


@dataclass(frozen=True)
class Problem:
    """A row that was not used, and why."""

    line: int
    file: str
    cause: str

    def __str__(self) -> str:
        return f"Row {self.line} ({self.file or 'no file name'}): {self.cause}"


@dataclass(frozen=True)
class LabelTable:
    """The rows that could be read, and those that could not."""

    name: str
    findings: tuple[Finding, ...]
    rows: tuple[LabelRow, ...]
    problems: tuple[Problem, ...]

    def doubts(self, row: LabelRow, finding: Finding) -> bool:
        """One `doubtful` column serves the table. It is about the B-line label if there is one."""
        return row.doubtful and finding is self.findings[0]


def read_labels(file: TableFile) -> LabelTable:
    """Read a CSV or a workbook with a `file` column and a column for at least one finding."""
    sheet, *others = open_sheets(file, _HEADINGS, [["file"], list(MODELLED)])
    if others:
        raise LunglineError(
            f"Both {sheet.name} and {others[0].name} hold labels. Keep them on one sheet."
        )
    rows, problems = [], []
    patients: dict[str, str] = {}
    for line, cells in sheet.rows():
        named = {c: unescaped(text) for c, text in zip(sheet.columns, cells, strict=False) if c}
        try:
            _check_shape(sheet, cells, named)
            rows.append(_row(line, named, patients))
        except ValueError as error:
            problems.append(Problem(line, named.get("file", "").split("\n")[0], str(error)))
    if not rows and not problems:
        raise LunglineError(f"{sheet.name} has a header but no rows.")
    findings = tuple(finding for finding in MODELLED if finding in sheet.columns)
    return LabelTable(sheet.name, findings, tuple(rows), tuple(problems))


def _check_shape(sheet: Sheet, cells: list[str], named: dict[str, str]) -> None:
    if any(cells[len(sheet.columns) :]):
        raise ValueError("It has more cells than the header, so its columns may have shifted.")
    if not named.get("file"):
        raise ValueError("It names no file.")
    # An unclosed quotation mark swallows the rows after it, delimiters and all.
    for text in cells:
        later_lines = text.splitlines()[1:]
        if any(line.count(sheet.delimiter) >= len(sheet.columns) - 1 for line in later_lines):
            raise LunglineError(
                f"{sheet.name} has a quotation mark that is never closed, "
                f"in the row for {named['file'].splitlines()[0]}."
            )


def _row(line: int, cells: dict[str, str], patients: dict[str, str]) -> LabelRow:
    answers = {finding: _answer(finding, cells.pop(finding, "")) for finding in MODELLED}
    doubtful = _answer("doubtful", cells.pop("doubtful", ""))
    patient = " ".join(cells.pop("patient", "").split())
    # "P1" and "p1" are one person; telling them apart would leak a patient across a split.
    known = patient.casefold() not in _UNKNOWN
    return LabelRow(
        line,
        file=cells.pop("file"),
        labels={finding: answer for finding, answer in answers.items() if answer is not None},
        patient=patients.setdefault(patient.casefold(), patient) if known else None,
        doubtful=bool(doubtful),
        columns=cells,
    )


def _answer(column: str, text: str) -> bool | None:
    if text.casefold() in _UNKNOWN:
        return None
    with suppress(ValueError, KeyError):
        return {0.0: False, 1.0: True}[float(text.replace(",", "."))]
    answer = _ANSWERS.get(word(text), _ANSWERS_FOR.get(column, {}).get(word(text)))
    # "B?" is a doubt and "B-" may be a negative: neither is the answer that its letters spell.
    if answer is None or re.search(r"[?+/]|-$", text):
        choices = "1 or 0, yes or no, B or A" if column == Finding.B_LINES else "1 or 0, yes or no"
        raise ValueError(f'"{text}" under {column} is not clear. Write {choices}, or nothing.')
    return answer
