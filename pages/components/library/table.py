"""One page of the worklist, as a table with thumbnails."""

import base64
from typing import Any

from lungline.core.clinical.calls import is_uncertain
from lungline.core.evaluation.training_overlap import TrainingOverlap
from lungline.core.reports import colours
from lungline.core.store.worklist import Row, Worklist
from lungline.pages.components.common.reading_form import note_seen
from lungline.pages.components.common.resources import library, models
from lungline.pages.components.common.web import component_beside
from lungline.pages.components.review.blinding import code_name, harmless


def worklist_table(worklist: Worklist, rows: list[Row], *, blinded: bool) -> tuple[str, Any] | None:
    """Draw the rows. Returns ("open", id), ("delete", ids) or ("patient", ids) when one is asked.

    When `blinded`, no name, patient, call, score or label reaches the browser.
    """
    if not blinded:
        note_seen(row.clip.id for row in rows if row.called or row.label is not None)
    overlap = TrainingOverlap(models().bundle(worklist.finding).card, library=library().clips)
    cells = [_blind_cells(row) if blinded else _cells(worklist, row, overlap) for row in rows]
    result = component_beside(__file__)(
        key="worklist_table",
        data=[{"rows": cells, "blinded": blinded, "t": worklist.point.t}],
        on_action_change=lambda: None,
    )
    return tuple(result.action) if result.action else None


def _marks(row: Row, trained_on: bool | None = False) -> list[str]:
    marks = {
        "Simulated": row.clip.simulated,
        "Training clip": trained_on,
        "View check overridden": row.overridden,
    }
    return [mark for mark, applies in marks.items() if applies]


def _blind_cells(row: Row) -> dict[str, Any]:
    return {
        "id": row.clip.id,
        "name": code_name(row.clip.id),
        "thumbnail": row.thumbnail and base64.b64encode(row.thumbnail).decode(),
        "marks": harmless(_marks(row)),
    }


def _cells(worklist: Worklist, row: Row, overlap: TrainingOverlap) -> dict[str, Any]:
    finding = worklist.finding
    if row.called:
        call, colour = finding.headline(row.positive), colours.of_call(finding, row.positive)
    else:
        call, colour = ("Unreadable", colours.ERROR) if row.error else ("Waiting", colours.MUTED)
    unsure = row.score is not None and is_uncertain(row.score, worklist.point.t)
    flags = {
        "Differs from the model": {row.positive, row.label} == {True, False},
        "Readers disagree": row.split,
    }
    return _blind_cells(row) | {
        "name": row.clip.name,
        "patient": row.clip.patient,
        "marks": _marks(row, overlap.includes(row.clip)),
        "added": f"{row.clip.added_at.astimezone():%Y-%m-%d %H:%M}",
        "call": call,
        "colour": colour,
        "callNote": row.error or ("Uncertain" if unsure else ""),
        "score": row.score,
        "label": {True: finding.label, False: f"No {finding.noun}", None: ""}[row.label],
        "labelNote": " · ".join(flag for flag, applies in flags.items() if applies),
    }
