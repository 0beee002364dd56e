"""The library as a list to work through: filtered and sorted in SQL, shown a page at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from lungline.core.clinical.findings import Finding
from lungline.core.inference.models import Models

from .clips import ClipRecord, clip_record
from .database import optional_bool
from .library import Library
from .readings import labels_query


class CallFilter(StrEnum):
    POSITIVE = "Detected"
    NEGATIVE = "Not detected"
    NOT_ASSESSABLE = "Not assessable"
    WAITING = "Waiting"
    FAILED = "Unreadable"


class LabelFilter(StrEnum):
    POSITIVE = "Present"
    NEGATIVE = "Absent"
    UNLABELLED = "No label"


class Disagreement(StrEnum):
    WITH_MODEL = "Model and label"
    BETWEEN_READERS = "Between readers"


class Order(StrEnum):
    NEWEST = "Newest first"
    CLOSEST = "Closest to threshold"
    HIGHEST = "Highest score"
    NAME = "Name"
    PATIENT = "Patient"
    SHUFFLED = "Shuffled"


_WHERE: dict[str, str] = {
    CallFilter.POSITIVE: "positive = 1",
    CallFilter.NEGATIVE: "positive = 0",
    CallFilter.NOT_ASSESSABLE: "called AND positive IS NULL",
    CallFilter.WAITING: "NOT called AND error IS NULL",
    CallFilter.FAILED: "error IS NOT NULL",
    LabelFilter.POSITIVE: "label = 1",
    LabelFilter.NEGATIVE: "label = 0",
    LabelFilter.UNLABELLED: "label IS NULL",
    Disagreement.WITH_MODEL: "positive <> label",
    Disagreement.BETWEEN_READERS: "split",
}
_ORDER_BY = {
    Order.NEWEST: "position DESC",
    Order.CLOSEST: "abs(score - :t) NULLS LAST",
    Order.HIGHEST: "score DESC NULLS LAST",
    Order.NAME: "name COLLATE NOCASE",
    Order.PATIENT: "patient COLLATE NOCASE NULLS LAST, name COLLATE NOCASE",
    Order.SHUFFLED: "id",
}


@dataclass(frozen=True, kw_only=True)
class Query:
    """Filters left as None let every clip through. `text` is part of a clip's name."""

    call: CallFilter | None = None
    label: LabelFilter | None = None
    disagreement: Disagreement | None = None
    patient: str | None = None
    unread_by: str | None = None
    text: str = ""
    order: Order = Order.NEWEST

    @property
    def tells_answer(self) -> bool:
        """Whether being on the list gives a clip's call or label away."""
        calls = (CallFilter.POSITIVE, CallFilter.NEGATIVE, CallFilter.NOT_ASSESSABLE)
        return self.call in calls or self.label in (LabelFilter.POSITIVE, LabelFilter.NEGATIVE)


@dataclass(frozen=True)
class Row:
    """`called` is False while the clip waits or has an `error`. `split`: its readers disagree."""

    clip: ClipRecord
    thumbnail: bytes | None
    called: bool
    error: str | None
    positive: bool | None
    score: float | None
    label: bool | None
    split: bool
    overridden: bool


class Worklist:
    """One finding's calls at the thresholds in use, beside the labels of `reader` or anyone."""

    def __init__(
        self, library: Library, models: Models, finding: Finding, reader: str | None = None
    ) -> None:
        self.finding = finding
        self.point = library.point(finding, models).point
        self._database = library.database
        self._parameters = {"models": models.key, "finding": finding.key, "reader": reader}
        self._parameters |= vars(self.point)
        library.traces.add_scores(finding, models.key, self.point.tau)

    def select(self, query: Query) -> list[str]:
        """The ids of all the clips that pass, in order."""
        chosen = (query.call, query.label, query.disagreement)
        conditions = [_WHERE[choice] for choice in chosen if choice]
        if query.patient:
            conditions.append("patient = :patient")
        if query.text:
            conditions.append("instr(casefold(name), casefold(:text))")
        if query.unread_by:
            conditions.append("id NOT IN (SELECT clip_id FROM readings WHERE reader = :unread_by)")
        with self._database.read() as db:
            # SQLite's own case folding knows only ASCII.
            db.create_function("casefold", 1, str.casefold, deterministic=True)
            rows = db.execute(
                f"SELECT id FROM ({self._listing()}) WHERE {' AND '.join(conditions) or 1}"
                f" ORDER BY {_ORDER_BY[query.order]}, position",
                {**self._parameters, **vars(query)},
            )
            return [clip_id for (clip_id,) in rows]

    def rows(self, clip_ids: Sequence[str]) -> list[Row]:
        """The details of one page of clips, in the order given."""
        found = self._database.rows(
            f"SELECT * FROM ({self._listing()}) LEFT JOIN thumbnails USING (analysis_id)"
            " WHERE id IN (SELECT value FROM json_each(:ids))",
            {**self._parameters, "ids": json.dumps(list(clip_ids))},
        )
        rows = {
            clip.id: Row(
                clip=clip,
                thumbnail=row["jpeg"],
                called=bool(row["called"]),
                error=row["error"],
                positive=optional_bool(row["positive"]),
                score=row["score"],
                label=optional_bool(row["label"]),
                split=bool(row["split"]),
                overridden=bool(row["overridden"]),
            )
            for row, clip in zip(found, map(clip_record, found), strict=True)
        }
        return [rows[clip_id] for clip_id in clip_ids if clip_id in rows]

    def _listing(self) -> str:
        return f"""
            SELECT clips.*, clips.rowid AS position, analyses.id AS analysis_id, error, overridden,
                   trace_id IS NOT NULL AS called, label, split,
                   CASE WHEN score >= :t OR enough_lung THEN score >= :t END AS positive,
                   CASE WHEN score >= :t OR enough_lung THEN score END AS score
            FROM clips
            LEFT JOIN analyses ON analyses.clip_id = clips.id AND models = :models
            LEFT JOIN traces ON analysis_id = analyses.id AND finding = :finding
                AND overridden = (clips.id IN overridden_clips)
            LEFT JOIN scores ON trace_id = traces.id AND tau = :tau
            LEFT JOIN ({labels_query(self.finding)}) AS labels ON labels.clip_id = clips.id"""
