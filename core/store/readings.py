"""Clinicians' readings and imported labels, with their history."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from lungline.core.clinical.findings import Finding
from lungline.core.errors import LunglineError

from .database import Database, now, optional_bool


class Grade(StrEnum):
    """The B-line burden as a reader judged it (Arntfield et al., section 2.1)."""

    MILD = "mild"
    MODERATE = "moderate"
    SEVERE = "severe"


@dataclass(frozen=True)
class Reading:
    """One person's view of one clip. None means "not said", never "no".

    `b_lines` False is the A-line class. `heterogeneous` B-lines come and go within the clip.
    `blinded` is None for a label from a table, where nobody recorded it.
    """

    clip_id: str
    reader: str
    b_lines: bool | None = None
    grade: Grade | None = None
    heterogeneous: bool = False
    consolidation: bool | None = None
    effusion: bool | None = None
    inadequate: bool = False
    note: str = ""
    blinded: bool | None = None
    read_at: datetime = field(default_factory=now, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "reader", self.reader.strip())
        if not self.reader:
            raise LunglineError("A reading needs the reader's name.")
        if (self.grade or self.heterogeneous) and not self.b_lines:
            raise LunglineError("Only B-lines can be graded or heterogeneous.")
        if self.inadequate and {self.b_lines, self.consolidation, self.effusion} != {None}:
            raise LunglineError("An inadequate clip cannot also have findings.")

    def label(self, finding: Finding) -> bool | None:
        return getattr(self, finding.key)

    @property
    def summary(self) -> str:
        """For example "B-lines (mild, heterogeneous), effusion"."""
        if self.inadequate:
            return "Inadequate"
        parts = []
        if self.b_lines is not None:
            detail = ", ".join(filter(None, [self.grade, "heterogeneous" * self.heterogeneous]))
            pattern = "B-lines" if self.b_lines else "A-lines" if self.blinded is not None else ""
            parts.append(f"{pattern} ({detail})" if detail else pattern or "no B-lines")
        parts += ["consolidation"] * bool(self.consolidation) + ["effusion"] * bool(self.effusion)
        text = ", ".join(parts) or ("no consolidation" if self.consolidation is False else "a note")
        return text[0].upper() + text[1:]


class Readings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, reading: Reading) -> None:
        """It becomes the reader's current reading of the clip; earlier ones are kept."""
        with self._database.write() as db:
            insert_readings(db, [reading])

    def all(self) -> list[Reading]:
        """Every reading of every clip, newest first."""
        return self._select("readings")

    def history(self, clip_id: str) -> list[Reading]:
        """Every reading of the clip, newest first."""
        return self._select("readings WHERE clip_id = ?", clip_id)

    def current(self, clip_id: str) -> list[Reading]:
        """Each reader's latest reading of the clip, newest first."""
        return self._select("current_readings WHERE clip_id = ?", clip_id)

    def latest(self, clip_id: str, reader: str) -> Reading | None:
        return next((own for own in self.current(clip_id) if own.reader == reader), None)

    def by_reader(self, reader: str) -> dict[str, Reading]:
        """The reader's latest reading of each clip."""
        return {r.clip_id: r for r in self._select("current_readings WHERE reader = ?", reader)}

    def readers(self) -> list[str]:
        """Whoever has read most clips comes first."""
        rows = self._database.rows(
            "SELECT reader FROM readings GROUP BY reader ORDER BY count(DISTINCT clip_id) DESC, 1"
        )
        return [reader for (reader,) in rows]

    def labels(self, finding: Finding, reader: str | None = None) -> dict[str, bool]:
        """Clip id to label, by one reader or else by whoever gave one last."""
        rows = self._database.rows(labels_query(finding), {"reader": reader})
        return {row["clip_id"]: bool(row["label"]) for row in rows if row["label"] is not None}

    def _select(self, source: str, *parameters: str) -> list[Reading]:
        rows = self._database.rows(f"SELECT * FROM {source} ORDER BY id DESC", parameters)
        return [_reading(row) for row in rows]


def labels_query(finding: Finding) -> str:
    """SQL for each clip's `label`, and whether its readers are `split`. It takes `:reader`.

    A later "inadequate" withdraws the label; a reading that is silent on the finding does not.
    """
    column = finding.key
    return f"""
        SELECT clip_id, split, (SELECT {column} FROM readings WHERE id = chosen) AS label FROM (
            SELECT clip_id, min({column}) < max({column}) AS split,
                   max(id) FILTER (WHERE :reader IS NULL OR reader = :reader) AS chosen
            FROM current_readings WHERE {column} IS NOT NULL OR inadequate GROUP BY clip_id
        )"""


def insert_readings(db: sqlite3.Connection, readings: Iterable[Reading]) -> None:
    """Add readings within the caller's transaction."""
    db.executemany(
        "INSERT INTO readings VALUES (NULL, :clip_id, :reader, :read_at, :blinded, :b_lines,"
        " :grade, :heterogeneous, :consolidation, :effusion, :inadequate, :note)",
        ({**vars(reading), "read_at": reading.read_at.isoformat()} for reading in readings),
    )


def _reading(row: sqlite3.Row) -> Reading:
    return Reading(
        clip_id=row["clip_id"],
        reader=row["reader"],
        b_lines=optional_bool(row["b_lines"]),
        grade=Grade(row["grade"]) if row["grade"] else None,
        heterogeneous=bool(row["heterogeneous"]),
        consolidation=optional_bool(row["consolidation"]),
        effusion=optional_bool(row["effusion"]),
        inadequate=bool(row["inadequate"]),
        note=row["note"],
        blinded=optional_bool(row["blinded"]),
        read_at=datetime.fromisoformat(row["read_at"]),
    )
