"""Writing traces.csv: a row for each frame, with everything that the clip rules look at."""

from collections.abc import Collection, Iterator, Mapping

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.trace import Trace

from .csv_writer import Row

# These, and the models' versions, describe the whole clip, so only its first row fills them.
CLIP_COLUMNS = ("fps", "partial", "reason", "sha256")
# Follows the version of a model whose cross-validation, not the model itself, made the traces.
HELD_OUT = " (held out)"


def trace_columns(findings: Collection[str]) -> tuple[str, ...]:
    return (
        *("file", "frame", "time_s", *(f"p_{finding}" for finding in findings)),
        *("repeat", "after_gap", *CLIP_COLUMNS, *(f"{finding}_model" for finding in findings)),
    )


def trace_rows(
    file: str,
    traces: Mapping[Finding, Trace],
    versions: Mapping[Finding, str] | None = None,
    sha256: str | None = None,
) -> Iterator[Row]:
    """One clip's rows, for `write_table(path, trace_columns(traces), rows)`.

    `versions` and `sha256` let tuning tie a preset to its model and spot clips it trained on.
    """
    timing = next(iter(traces.values()))
    of_clip: Row = {
        "fps": timing.fps,
        "partial": timing.partial,
        "reason": timing.reason,
        "sha256": sha256,
        **{f"{finding}_model": version for finding, version in (versions or {}).items()},
    }
    of_frames = {
        "time_s": timing.time_s.tolist(),
        "repeat": timing.repeat.tolist(),
        "after_gap": timing.after_gap.tolist(),
        **{f"p_{finding}": trace.p.tolist() for finding, trace in traces.items()},
    }
    for frame, values in enumerate(zip(*of_frames.values(), strict=True)):
        row = {"file": file, "frame": frame, **dict(zip(of_frames, values, strict=True))}
        yield {**row, **of_clip} if frame == 0 else row
