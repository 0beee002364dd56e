"""Traces kept apart from their heatmaps, so that a whole cohort loads at once."""

import json
import sqlite3

import numpy as np

from lungline.core.clinical.calls import why_no_negative
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.rules import NEVER
from lungline.core.clinical.trace import Trace

from .database import Database

_FRAME = np.dtype([("time_s", "<f8"), ("p", "<f8"), ("repeat", "?"), ("after_gap", "?")])
# Small enough that a reading being saved never waits long for the lock.
_BATCH = 500


class Traces:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, finding: Finding, models_key: str) -> dict[str, Trace]:
        """Clip id to the trace that counts, which honours a recorded view override."""
        rows = self._database.rows(
            "SELECT * FROM counted_traces WHERE models = ? AND finding = ?",
            (models_key, finding.key),
        )
        return {row["clip_id"]: _trace(row) for row in rows}

    def add_scores(self, finding: Finding, models_key: str, tau: int) -> None:
        """Run the clip rule on the traces that have no stored score for this τ."""
        missing = self._database.rows(
            "SELECT id FROM counted_traces WHERE models = ? AND finding = ?"
            " AND NOT EXISTS (SELECT 1 FROM scores WHERE trace_id = id AND tau = ?)",
            (models_key, finding.key, tau),
        )
        for start in range(0, len(missing), _BATCH):
            ids = [row["id"] for row in missing[start : start + _BATCH]]
            rows = self._database.rows(
                "SELECT * FROM traces WHERE id IN (SELECT value FROM json_each(?))",
                (json.dumps(ids),),
            )
            traces = [_trace(row) for row in rows]
            scores = finding.rule.score_table(traces, tau)[:, -1].tolist()
            values = [
                (tau, None if score == NEVER else score, not why_no_negative(trace), row["id"])
                for row, trace, score in zip(rows, traces, scores, strict=True)
            ]
            with self._database.write() as db:
                # Selecting from traces skips a clip that was deleted in the meantime.
                db.executemany(
                    "INSERT OR IGNORE INTO scores SELECT id, ?, ?, ? FROM traces WHERE id = ?",
                    values,
                )


def insert_trace(
    db: sqlite3.Connection, analysis_id: int, finding: Finding, overridden: bool, trace: Trace
) -> None:
    frames = np.empty(len(trace), _FRAME)
    for column in _FRAME.names or ():
        frames[column] = getattr(trace, column)
    notes = (trace.fps, trace.reason, trace.partial)
    db.execute(
        "INSERT INTO traces VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (analysis_id, finding.key, overridden, *notes, frames.tobytes()),
    )


def _trace(row: sqlite3.Row) -> Trace:
    frames = np.frombuffer(row["frames"], _FRAME)
    return Trace(
        frames["time_s"],
        frames["p"],
        frames["repeat"],
        frames["after_gap"],
        fps=row["fps"],
        reason=row["reason"],
        partial=row["partial"],
    )
