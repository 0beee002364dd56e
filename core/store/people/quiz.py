"""Learners' quiz answers, in a table of their own: they never become labels or readings."""

import sqlite3
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.errors import LunglineError
from lungline.core.store.database import Database, now, optional_bool
from lungline.core.store.safekeeping.old_copies import discard_copies

from .readers import enrol, known_as


class ClipSet(StrEnum):
    """Where a quiz takes its clips from. Figures are never pooled across sets."""

    SIMULATOR = "simulator"
    COVID_BLUES = "covid-blues"
    POCUS = "pocus"
    LIBRARY = "library"

    @property
    def label(self) -> str:
        own = {ClipSet.SIMULATOR: "Simulated clips", ClipSet.LIBRARY: "Your library's clips"}
        return own.get(self, f"{self.upper()} (public)")


class Basis(StrEnum):
    """How a model's call stands to the clip that it is about."""

    SIMULATED = "simulated"
    OUT_OF_FOLD = "out_of_fold"
    UNSEEN = "unseen"
    TRAINED_ON = "trained_on"


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One answer, beside the reference and the model's call as they stood at the time.

    `item` is a clip's id, or a simulated case's seed. `model_call` is None where the clip was not
    assessable or the model had trained on its patient.
    """

    learner: str
    round: str
    finding: Finding
    clip_set: ClipSet
    item: str | int
    seen_before: bool
    answer: bool
    reference: bool
    model_call: bool | None
    model_basis: Basis
    model_version: str
    point: OperatingPoint
    answered_at: datetime = field(default_factory=now)

    def __post_init__(self) -> None:
        if not self.learner.strip():
            raise LunglineError("An answer needs the learner's name.")

    @property
    def correct(self) -> bool:
        return self.answer == self.reference


class QuizAnswers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, answer: Answer) -> None:
        simulated = isinstance(answer.item, int)
        with self._database.write() as db:
            db.execute(
                "INSERT INTO quiz_answers VALUES (NULL, :learner, :round, :answered_at, :finding,"
                " :clip_set, :clip_id, :seed, :seen_before, :answer, :reference, :model_call,"
                " :model_basis, :model_version, :t, :tau)",
                vars(answer)
                | vars(answer.point)
                | {
                    "learner": enrol(db, answer.learner),
                    "answered_at": answer.answered_at.isoformat(),
                    "clip_id": None if simulated else answer.item,
                    "seed": answer.item if simulated else None,
                },
            )

    def history(self, learner: str | None = None) -> list[Answer]:
        """One learner's answers, or everyone's, oldest first."""
        query = "SELECT * FROM quiz_answers WHERE :who IS NULL OR learner = :who ORDER BY id"
        with self._database.read() as db:
            return list(map(_answer, db.execute(query, {"who": learner and known_as(db, learner)})))

    def learners(self) -> list[str]:
        """Whoever answered last comes first."""
        query = "SELECT learner FROM quiz_answers GROUP BY learner ORDER BY max(id) DESC"
        return [learner for (learner,) in self._database.rows(query)]

    def forget(self, learner: str) -> None:
        discard_copies(self._database)
        with self._database.write() as db:
            db.execute("DELETE FROM quiz_answers WHERE learner = ?", (known_as(db, learner),))


def _answer(row: sqlite3.Row) -> Answer:
    return Answer(
        learner=row["learner"],
        round=row["round"],
        finding=Finding.named(row["finding"]),
        clip_set=ClipSet(row["clip_set"]),
        item=row["clip_id"] or row["seed"],
        seen_before=bool(row["seen_before"]),
        answer=bool(row["answer"]),
        reference=bool(row["reference"]),
        model_call=optional_bool(row["model_call"]),
        model_basis=Basis(row["model_basis"]),
        model_version=row["model_version"],
        point=OperatingPoint(row["t"], row["tau"]),
        answered_at=datetime.fromisoformat(row["answered_at"]),
    )
