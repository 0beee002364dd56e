"""One clip's calls, and its row of results.csv."""

import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.evaluation.training_overlap import KnownFile, ModelsOverlap
from lungline.core.inference.analyser import THREADS, Progress, analyse_clip
from lungline.core.inference.assessment import Assessment, Points, assess
from lungline.core.inference.models import Models, shipped_models
from lungline.core.tables.csv_writer import Row

FIRST_COLUMNS = ("file", "status", "message", "frames")
_DETAILS = ("model", "t", "tau", "tau_ms", "uncertain", "trained_on")


class RowStatus(StrEnum):
    OK = "ok"  # at least one finding was called
    NOT_ASSESSABLE = "not_assessable"
    ERROR = "error"


def score_clip(
    path: str | os.PathLike[str],
    models: Models | None = None,
    points: Points | None = None,
    *,
    threads: int = THREADS,
    progress: Progress | None = None,
) -> Assessment:
    """Call every finding on one file. A file that cannot be read raises `MediaError`.

    >>> score_clip("clip.mp4").b_lines.headline
    'B-lines detected'
    """
    models = models or shipped_models()
    points = with_defaults(points, models)
    # No call depends on the detector's boxes.
    analysis = analyse_clip(Path(path), models, boxes=False, threads=threads, progress=progress)
    return assess(analysis, points)


def with_defaults(points: Points | None, models: Models) -> dict[Finding, OperatingPoint]:
    """Thresholds for every finding that has a model: the given ones, or else the card's."""
    return {f: (points or {}).get(f) or models.default_point(f) for f in models.versions}


def result_columns(findings: Sequence[str]) -> tuple[str, ...]:
    """Every finding gets the same columns."""
    return (
        *FIRST_COLUMNS,
        *(f"{finding}{part}" for finding in findings for part in ("", "_score")),
        *(f"{finding}_{part}" for finding in findings for part in _DETAILS),
        *("view_model", "fps", "partial", "scope", "sha256", "line_count", "pleura_share"),
        *(finding for finding in Finding.all() if finding.derived and not finding.detail_of),
        *("probe", "key_frame", "pleura_x", "pleura_y"),
    )


def status_of(score: Assessment) -> RowStatus:
    return RowStatus.OK if score.is_assessable else RowStatus.NOT_ASSESSABLE


def result_row(file: str, score: Assessment, models: Models, sha256: str) -> Row:
    analysis = score.analysis
    row = {
        **_settings(models, score.points),
        **score.measures,
        **score.anatomy,
        **{finding.key: answer for finding, answer in (score.answers | score.grades).items()},
        "file": file,
        "status": status_of(score),
        "message": score.message,
        "frames": len(analysis),
        "fps": analysis.fps and round(analysis.fps, 3),
        "partial": analysis.partial,
        "sha256": sha256,
    }
    trained_on = ModelsOverlap(models).findings(KnownFile(sha256))
    for finding in score.calls:
        record = score.record(finding) | {"trained_on": finding in trained_on}
        row |= {f"{finding}_{name}": value for name, value in record.items()}
    return row


def error_row(file: str, message: str, models: Models, points: Points) -> Row:
    return {
        **_settings(models, points),
        "file": file,
        "status": RowStatus.ERROR,
        "message": message,
    }


def _settings(models: Models, points: Points) -> dict[str, object]:
    row: dict[str, object] = {
        "view_model": models.view and models.view.card.version,
        "scope": models.scope,
    }
    for finding, point in points.items():
        row |= {
            f"{finding}_model": models.versions[finding],
            f"{finding}_t": point.t,
            f"{finding}_tau": point.tau,
        }
    return row
