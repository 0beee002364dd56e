"""Reading traces.csv, as Lungline wrote it or as a spreadsheet saved it again."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.trace import Trace
from lungline.core.errors import LunglineError

from .csv_writer import unescaped
from .sheets import Sheet, TableFile, open_sheets, tidy
from .trace_rows import CLIP_COLUMNS, trace_columns

_EMPTY = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "#N/A"]
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}


@dataclass(frozen=True)
class TraceTable:
    """One finding's traces by file name, with the checksums and models that the table names."""

    name: str
    traces: dict[str, Trace]
    checksums: dict[str, str]
    versions: frozenset[str]


def read_traces(file: TableFile, finding: Finding) -> TraceTable:
    """Read a finding's traces. Rows may come in any order; a missing frame breaks a run."""
    p_column = f"p_{finding}"
    needs = [["file"], ["frame"], ["time_s"], [p_column]]
    sheet = open_sheets(file, dict.fromkeys(trace_columns([finding]), ()), needs)[0]
    about_clip = (*CLIP_COLUMNS, f"{finding}_model")
    cells = _Cells(sheet, ["file", "frame", "time_s", p_column, "repeat", "after_gap"], about_clip)

    names, clip = cells.clips()
    frame, time_s, p = cells.numbers("frame"), cells.numbers("time_s"), cells.numbers(p_column)
    cells.require("frame", (frame >= 0) & (frame == np.floor(frame)), "a whole number from 0")
    cells.require("time_s", np.isfinite(time_s), "a time in seconds")
    cells.require(p_column, ~((p < 0) | (p > 1)), "a probability from 0 to 1")
    repeat, after_gap = cells.flags("repeat"), cells.flags("after_gap")
    of_clips = {column: cells.first_of_each(column, clip) for column in about_clip}

    order = np.argsort(clip * (frame.max() + 1) + frame, kind="stable")
    clip, frame, time_s, p = clip[order], frame[order], time_s[order], p[order]
    repeat, after_gap = repeat[order], after_gap[order]
    continues = np.append(False, clip[1:] == clip[:-1])
    step = np.diff(frame, prepend=0)
    cells.require("frame", ~continues | (step > 0), "listed once for its file", order)
    forward = np.diff(time_s, prepend=0) >= 0
    cells.require("time_s", ~continues | forward, "later than the frame before", order)
    after_gap |= continues & (step > 1)

    traces = {}
    for index, (start, stop) in enumerate(pairwise([*np.flatnonzero(~continues), len(clip)])):
        rows, duration_s = slice(start, stop), time_s[stop - 1] - time_s[start]
        known = duration_s > 0 and ("fps" not in sheet.columns or index in of_clips["fps"])
        traces[names[index]] = Trace(
            time_s[rows],
            p[rows],
            repeat[rows],
            after_gap[rows],
            fps=float(frame[stop - 1] - frame[start]) / float(duration_s) if known else None,
            reason=of_clips["reason"].get(index),
            partial=of_clips["partial"].get(index),
        )
    checksums = {names[index]: sha256 for index, sha256 in of_clips["sha256"].items()}
    versions = frozenset(of_clips[f"{finding}_model"].values())
    return TraceTable(sheet.name, traces, checksums, versions)


class _Cells:
    """A sheet's columns as arrays, for tables of millions of rows."""

    def __init__(self, sheet: Sheet, columns: list[str], of_clips: tuple[str, ...]) -> None:
        self._name = sheet.name
        self._table = _parse(sheet, [*columns, *of_clips])

    def clips(self) -> tuple[list[str], NDArray[np.intp]]:
        """The clips' names in order of appearance, and each row's place among them."""
        self.require("file", self._filled("file"), "a file's name")
        texts, codes = self._coded("file")
        places: dict[str, int] = {}
        place = np.array([places.setdefault(unescaped(text), len(places)) for text in texts])
        return list(places), place[codes]

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where a cell is empty."""
        numbers, filled = np.full(self._table.num_rows, np.nan), self._filled(column)
        try:
            numbers[filled] = _array(self._table[column].cast(pa.float64()).drop_null())
        except pa.ArrowInvalid:
            # Someone has edited the table: stray spaces, decimal commas, TRUE for 1.
            texts, codes = self._coded(column)
            numbers[filled] = np.array([_number(text) for text in texts])[codes]
            self.require(column, ~np.isinf(numbers), "a number")
        return numbers

    def flags(self, column: str) -> NDArray[np.bool_]:
        if self._is_empty(column):
            return np.zeros(self._table.num_rows, bool)
        numbers = self.numbers(column)
        self.require(column, np.isnan(numbers) | (numbers == 0) | (numbers == 1), "1 or 0")
        return np.asarray(numbers == 1)

    def first_of_each(self, column: str, clip: NDArray[np.intp]) -> dict[int, str]:
        """The text that each clip's rows give in this column, for clips that have any."""
        if self._is_empty(column):
            return {}
        texts, codes = self._coded(column)
        clips, first = np.unique(clip[self._filled(column)], return_index=True)
        pairs = zip(clips.tolist(), codes[first].tolist(), strict=True)
        return {clip: unescaped(texts[code]) for clip, code in pairs if texts[code]}

    def require(
        self, column: str, good: NDArray[np.bool_], what: str, order: NDArray[np.intp] | None = None
    ) -> None:
        if good.all():
            return
        row = int(good.argmin() if order is None else order[good.argmin()])
        file, frame, value = (self._table[c][row].as_py() or "" for c in ("file", "frame", column))
        raise LunglineError(
            f'{self._name}: "{column}" must be {what}, but is "{value}" '
            f"in the row for {file or 'no file'}, frame {frame}."
        )

    def _is_empty(self, column: str) -> bool:
        return bool(self._table[column].null_count == self._table.num_rows)

    def _filled(self, column: str) -> NDArray[np.bool_]:
        return _array(self._table[column].is_valid().cast(pa.uint8())).view(bool)

    def _coded(self, column: str) -> tuple[list[str], np.ndarray]:
        """The column's distinct texts, and which of them each filled cell holds."""
        coded = self._table[column].drop_null().dictionary_encode().combine_chunks()
        return [tidy(text) for text in coded.dictionary.to_pylist()], np.from_dlpack(coded.indices)


def _array(values: pa.ChunkedArray) -> np.ndarray:
    # Arrow's own `to_numpy` imports pandas, which takes as long as reading a large table.
    return np.from_dlpack(values.combine_chunks()) if len(values) else np.empty(0)


def _parse(sheet: Sheet, columns: list[str]) -> pa.Table:
    """The wanted columns as text, null where empty or absent, without the blank rows."""

    def ragged(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if tidy(row.text.replace(sheet.delimiter, "")) else "skip"

    present = [column for column in columns if column in sheet.columns]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(sheet.body.encode() or b"\n"),
            pyarrow.csv.ReadOptions(column_names=sheet.columns),
            pyarrow.csv.ParseOptions(
                delimiter=sheet.delimiter, newlines_in_values=True, invalid_row_handler=ragged
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=columns,
                include_missing_columns=True,
                column_types=dict.fromkeys(present, pa.string()),
                null_values=_EMPTY,
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        raise LunglineError(f"{sheet.name} has a damaged row. {error}") from error
    if table["frame"].null_count:
        table = table.filter(pc.or_(table["frame"].is_valid(), table["time_s"].is_valid()))
    if not table.num_rows:
        raise LunglineError(f"{sheet.name} has a header but no rows.")
    return table


def _number(text: str) -> float:
    """The number in a cell: NaN for an empty one, infinity for one that holds something else."""
    if text in _EMPTY:
        return np.nan
    try:
        return float(_TRUTH.get(text.lower(), text).replace(",", "."))
    except ValueError:
        return np.inf
