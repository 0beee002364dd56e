"""The view check's real files, and their split by source.

A clip's `label` is True for lung, and its `patient` is its whole source: a hospital, a publication
or a collection. So every split by patient is also a split by machine.
"""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lungline.core.errors import LunglineError
from lungline.core.evaluation.dataset import LabelledClip
from lungline.core.files import checksum

MIN_SOURCES = 2


def view_clips(lungs: Sequence[LabelledClip], folder: Path, others: Path) -> list[LabelledClip]:
    """Lung clips by their `site` (else their patient), and the files that `others` lists."""
    clips = [
        replace(clip, label=True, doubtful=False, patient=clip.columns.get("site") or clip.patient)
        for clip in lungs
    ]
    clips += _other_views(folder, others)
    for label, kind in ((True, "lung"), (False, "other organs")):
        if len({clip.patient for clip in clips if clip.label is label}) < MIN_SOURCES:
            raise LunglineError(
                f"The view check needs {kind} from at least {MIN_SOURCES} sources, so that it can "
                "be measured on one that it never saw."
            )
    return clips


def _other_views(folder: Path, table: Path) -> Iterator[LabelledClip]:
    with table.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = list(csv.DictReader(file))
    for line, row in enumerate(rows, 2):
        if missing := [name for name in ("file", "view", "credit") if not row.get(name)]:
            raise LunglineError(f"{table.name}, row {line}: it has no {' or '.join(missing)}.")
        path = folder / row["file"]
        if not path.is_file():
            raise LunglineError(f"{table.name}, row {line}: {row['file']} is not in {folder}.")
        yield LabelledClip(
            file=row["file"],
            path=path,
            sha256=checksum(path),
            patient=row["credit"],
            label=row["view"].casefold() == "lung",
            columns=row,
        )
