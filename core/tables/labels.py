"""Reading a labels table as people really save it. No row is ever dropped in silence."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from lungline.core.clinical.findings import Finding, Scale
from lungline.core.clinical.names import LONGEST_NAME, name_key, tidy_name
from lungline.core.errors import LunglineError

from .csv_writer import unescaped
from .sheets import Sheet, TableFile, open_sheets, word

# For file pickers.
LABEL_FILE_TYPES = ("csv", "tsv", "txt", "xlsx", "xls", "ods")

_FILE = ("file name", "file path", "path", "clip", "clip name", "clip id", "video", "name")
# About the reading or the file, where every other column describes the clip.
OWN_COLUMNS = (
    *("doubtful", "doubtful_on", "sha256", "issuer", "reader", "read_at", "blinded", "ruling"),
    *("confirms", "inadequate", "note", "simulated", "clip_id", "original_name", "url"),
)
_HEADINGS = {
    "file": _FILE,
    "patient": ("patient id", "patient number", "subject", "subject id", "mrn", "patient name"),
    **dict.fromkeys({*OWN_COLUMNS, "dataset", "site", "probe", "frame"} - {"clip_id"}, ()),
}
# It could hold any finding, or none.
_UNNAMED = "label"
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
# What programs write for an empty cell, and what people write to take an answer back.
_BLANK = {"", "na", "n/a", "n.a.", "#n/a", "nan", "null"}
_WITHDRAWN = {"?", "unknown"}


@dataclass(frozen=True)
class LabelRow:
    """One row. `labels` holds only the findings that it answers: empty is never "no".

    `withdrawn` are those with a "?". `columns` has every other cell by its heading, such as
    `site`, `probe` and `sha256`. A `doubtful` label is reported on, but never used to train or to
    choose a threshold.
    """

    line: int
    file: str
    labels: Mapping[Finding, Any]
    patient: str | None
    doubtful: bool
    columns: Mapping[str, str]
    withdrawn: frozenset[Finding] = frozenset()

    @property
    def named_doubts(self) -> list[str]:
        return self.columns.get("doubtful_on", "").split()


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
    notices: tuple[str, ...] = ()

    def doubts(self, row: LabelRow, finding: Finding) -> bool:
        """`doubtful` is about the table's first finding. `doubtful_on` can name the others."""
        if finding == self.findings[0]:
            return row.doubtful
        return finding in row.named_doubts


class UnnamedFindingError(LunglineError):
    """The table has a `label` or `class` column, and does not say what of."""


def read_labels(
    file: TableFile, wanted: Finding | None = None, *, label_is: Finding | None = None
) -> LabelTable:
    """Read a CSV or a workbook with a `file` column and a column for at least one finding.

    It must have one for `wanted`. `label_is` says what a column called `label` or `class` holds.
    """
    headings = _HEADINGS | {f.key: _headings(f) for f in Finding.all()} | {_UNNAMED: ("class",)}
    sheets = open_sheets(file, headings, [["file"], [*Finding.yes_no(), _UNNAMED]])
    sheet, *others = [s for s in sheets if set(s.columns) & set(Finding.all())] or sheets
    if others:
        raise LunglineError(
            f"Both {sheet.name} and {others[0].name} hold labels. Keep them on one sheet."
        )
    if label_is and label_is not in sheet.columns:
        renamed = tuple(label_is.key if name == _UNNAMED else name for name in sheet.columns)
        sheet = replace(sheet, columns=renamed)
    lines = [
        (line, cells, {c: unescaped(t) for c, t in zip(sheet.columns, cells, strict=False) if c})
        for line, cells in sheet.rows()
    ]
    findings, notices = _answered(sheet, [named for *_, named in lines], wanted)
    if not lines:
        raise LunglineError(f"{sheet.name} has a header but no rows.")
    rows, problems = [], []
    patients: dict[str, str] = {}
    for line, cells, named in lines:
        try:
            _check_shape(sheet, cells, named)
            rows.append(_row(line, dict(named), findings, patients))
        except ValueError as error:
            problems.append(Problem(line, named.get("file", "").split("\n")[0], str(error)))
    return LabelTable(sheet.name, findings, tuple(rows), tuple(problems), notices)


def yes_or_no(column: str, text: str) -> bool | None:
    """A `ValueError` says what is wrong with the cell."""
    if text.casefold() in _BLANK | _WITHDRAWN:
        return None
    with suppress(ValueError, KeyError):
        return {0.0: False, 1.0: True}[float(text.replace(",", "."))]
    answer = _ANSWERS.get(word(text), _ANSWERS_FOR.get(column, {}).get(word(text)))
    # "B?" is a doubt and "B-" may be a negative: neither is the answer that its letters spell.
    if answer is None or re.search(r"[?+/]|-$", text):
        choices = "1 or 0, yes or no, B or A" if column == Finding.B_LINES else "1 or 0, yes or no"
        raise ValueError(f'"{text}" under {column} is not clear. Write {choices}, or nothing.')
    return answer


def answer_cell(finding: Finding, answer: int | None) -> object:
    """An answer as tables hold it: a grade in its words, and anything else as a number."""
    if answer is not None and finding.scale is Scale.GRADE:
        return finding.words(answer).lower()
    return answer


def _headings(finding: Finding) -> tuple[str, ...]:
    key = finding.key
    return f"has {key}", f"{key} present", f"{key}s", key.removesuffix("s")


def _answered(
    sheet: Sheet, rows: list[dict[str, str]], wanted: Finding | None
) -> tuple[tuple[Finding, ...], tuple[str, ...]]:
    """The columns that hold answers. A site's own "grade" may be on another scale than ours."""
    headed = [finding for finding in Finding.all() if finding in sheet.columns]
    if not headed or (wanted and wanted not in headed):
        if _UNNAMED in sheet.columns:
            raise UnnamedFindingError(
                f'{sheet.name} has a "label" or "class" column, which does not say what finding it '
                f"is for. Rename it {wanted or ' or '.join(Finding.yes_no())}."
            )
        raise LunglineError(f'{sheet.name} has no "{wanted}" column.')
    findings, notices = [], []
    for finding in headed:
        clear, unclear = 0, []
        for row in rows if finding not in (wanted, headed[0], *_ANSWERS_FOR) else ():
            try:
                clear += _answer(finding, row.get(finding, "")) is not None
            except ValueError as error:
                unclear.append(error)
        # One odd cell among clear ones is a slip or a row of totals, and costs only its row.
        if len(unclear) > bool(clear):
            notices.append(f"The {finding} column is kept as a description: {unclear[0]}")
        else:
            findings.append(finding)
    return tuple(findings), tuple(notices)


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


def _row(
    line: int, cells: dict[str, str], findings: tuple[Finding, ...], patients: dict[str, str]
) -> LabelRow:
    texts = {finding: cells.pop(finding, "") for finding in findings}
    answers = {finding: _answer(finding, text) for finding, text in texts.items()}
    doubtful = yes_or_no("doubtful", cells.pop("doubtful", ""))
    patient = tidy_name(cells.pop("patient", ""))
    for column in ("patient", "issuer", "reader"):
        if len(cells.get(column, patient)) > LONGEST_NAME:
            raise ValueError(f"Its {column} has more than {LONGEST_NAME} characters.")
    if re.fullmatch(r"[0-9a-f]{64}", cells.get("clip_id", "")):
        cells.setdefault("sha256", cells.pop("clip_id"))
    # "P1" and "p1" are one person; telling them apart would leak a patient across a split.
    known = patient.casefold() not in _BLANK | _WITHDRAWN
    return LabelRow(
        line,
        file=cells.pop("file"),
        labels={finding: answer for finding, answer in answers.items() if answer is not None},
        patient=patients.setdefault(name_key(patient), patient) if known else None,
        doubtful=bool(doubtful),
        columns=cells,
        withdrawn=frozenset(f for f, text in texts.items() if text.casefold() in _WITHDRAWN),
    )


def _answer(finding: Finding, text: str) -> int | None:
    if finding.scale is Scale.YES_NO or text.casefold() in _BLANK | _WITHDRAWN:
        return yes_or_no(finding.key, text)
    text = re.sub(r"(?<=\d)[.,]0+$", "", text.casefold())
    if finding.scale is Scale.COUNT and text.isdecimal():
        return int(text)
    if text in (levels := [level.casefold() for level in finding.levels]):
        return levels.index(text)
    choices = ", ".join(levels) or "a whole number"
    raise ValueError(f'"{text}" under {finding} is not clear. Write {choices}, or nothing.')
