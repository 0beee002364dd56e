"""One clip's calls, and its row of results.csv."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from lungline.core.clinical.calls import Call, call
from lungline.core.clinical.findings import MODELLED, NOT_ASSESSED, Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.evaluation.training_overlap import KnownFile, ModelsOverlap
from lungline.core.inference.analyser import THREADS, Progress, analyse_clip
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.models import Models, shipped_models
from lungline.core.tables.csv_writer import Row

Points = Mapping[Finding, OperatingPoint]

RESULT_COLUMNS = (
    *("file", "status", "message", "frames"),
    *(f"{finding}{part}" for finding in MODELLED for part in ("", "_score")),
    *(
        f"{finding}_{part}"
        for finding in MODELLED
        for part in ("model", "t", "tau", "tau_ms", "uncertain", "trained_on")
    ),
    *("view_model", "fps", "partial", "scope", "sha256"),
)


class Status(StrEnum):
    OK = "ok"  # at least one finding was called
    NOT_ASSESSABLE = "not_assessable"
    ERROR = "error"


@dataclass(frozen=True)
class ClipScore:
    """A call for each finding, with the thresholds and the analysis that it came from."""

    calls: Mapping[Finding, Call]
    points: Points
    analysis: Analysis

    @property
    def b_lines(self) -> Call:
        return self.calls[Finding.B_LINES]

    @property
    def consolidation(self) -> Call:
        return self.calls[Finding.CONSOLIDATION]

    @property
    def status(self) -> Status:
        is_called = any(made.positive is not None for made in self.calls.values())
        return Status.OK if is_called else Status.NOT_ASSESSABLE

    @property
    def message(self) -> str:
        """Each call in words, or the reason that there is none."""
        reasons = {made.message for made in self.calls.values()}
        if self.status is Status.NOT_ASSESSABLE and len(reasons) == 1:
            return reasons.pop()
        return " ".join(
            f"{finding.label} not assessable: {made.message}"
            if made.positive is None
            else f"{made.headline}: {made.message}"
            for finding, made in self.calls.items()
        )


def score_clip(
    path: str | os.PathLike[str],
    models: Models | None = None,
    points: Points | None = None,
    *,
    threads: int = THREADS,
    progress: Progress | None = None,
) -> ClipScore:
    """Call every finding on one file. A file that cannot be read raises `MediaError`.

    >>> score_clip("clip.mp4").b_lines.headline
    'B-lines detected'
    """
    models = models or shipped_models()
    points = with_defaults(points, models)
    # No call depends on the detector's boxes.
    analysis = analyse_clip(Path(path), models, boxes=False, threads=threads, progress=progress)
    calls = {finding: call(finding, analysis.trace(finding), at) for finding, at in points.items()}
    return ClipScore(calls, points, analysis)


def with_defaults(points: Points | None, models: Models) -> dict[Finding, OperatingPoint]:
    """Thresholds for every finding that has a model: the given ones, or else the card's."""
    return {f: (points or {}).get(f) or models.default_point(f) for f in models.versions}


def result_row(file: str, score: ClipScore, models: Models, sha256: str) -> Row:
    analysis = score.analysis
    row = {
        **_settings(models, score.points),
        "file": file,
        "status": score.status,
        "message": score.message,
        "frames": len(analysis),
        "fps": analysis.fps and round(analysis.fps, 3),
        "partial": analysis.partial,
        "sha256": sha256,
    }
    trained_on = ModelsOverlap(models).findings(KnownFile(sha256))
    for finding, made in score.calls.items():
        tau_ms = score.points[finding].tau_ms(finding, analysis.distinct_fps)
        row |= {
            f"{finding}": made.positive,
            f"{finding}_score": made.score,
            f"{finding}_tau_ms": tau_ms and round(tau_ms),
            f"{finding}_uncertain": None if made.positive is None else made.uncertain,
            f"{finding}_trained_on": finding in trained_on,
        }
    return row


def error_row(file: str, message: str, models: Models, points: Points) -> Row:
    return {**_settings(models, points), "file": file, "status": Status.ERROR, "message": message}


def _settings(models: Models, points: Points) -> dict[str, object]:
    row: dict[str, object] = {
        "view_model": models.view and models.view.card.version,
        "scope": NOT_ASSESSED,
    }
    for finding, point in points.items():
        row |= {
            f"{finding}_model": models.versions[finding],
            f"{finding}_t": point.t,
            f"{finding}_tau": point.tau,
        }
    return row
