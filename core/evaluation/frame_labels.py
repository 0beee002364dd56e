"""Frames that have labels of their own. A clip's label is never passed down to its frames."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lungline.core.errors import LunglineError
from lungline.core.tables.label_matching import match_labels
from lungline.core.tables.labels import LabelRow, Problem, read_labels

from .cohort import Cohort


class LabelledFrames(NamedTuple):
    """One entry a frame. `passed_over` counts labels on repeated or unassessable frames."""

    patients: list[str]
    truth: np.ndarray
    p: np.ndarray
    passed_over: int


def read_frame_labels(path: Path, cohort: Cohort) -> tuple[LabelledFrames, list[Problem]]:
    """Read a table with `file`, `frame` (from 0) and the finding, and list its unused rows."""
    table, finding = read_labels(path), cohort.finding
    if finding not in table.findings or not any("frame" in row.columns for row in table.rows):
        raise LunglineError(f'{table.name} needs the columns "file", "frame" and "{finding}".')
    by_file: dict[str, list[LabelRow]] = defaultdict(list)
    for row in table.rows:
        if finding in row.labels:
            by_file[row.file].append(row)
    # A clip's rows are meant to differ, so only their names are matched.
    names = replace(table, rows=tuple(replace(rows[0], labels={}) for rows in by_file.values()))
    matching = match_labels(names, [(case, case.name) for case in cohort.cases])
    case_of = {row.file: case for case, row in matching.rows.items()}

    frames, problems, passed_over = [], list(table.problems), 0
    for file, rows in by_file.items():
        if (case := case_of.get(file)) is None:
            cause = f"It is not the one name of a counted clip; its {len(rows)} rows are not used."
            problems.append(Problem(rows[0].line, file, cause))
            continue
        seen = set()
        for row in rows:
            text = row.columns.get("frame", "").removesuffix(".0")  # as pandas writes one
            if not text.isdecimal() or (frame := int(text)) >= len(case.trace) or frame in seen:
                cause = (
                    f'Frame "{text}" is listed twice, or is not from 0 to {len(case.trace) - 1}.'
                )
                problems.append(Problem(row.line, file, cause))
                continue
            seen.add(frame)
            if case.trace.repeat[frame] or np.isnan(case.trace.p[frame]):
                passed_over += 1
            else:
                frames.append((case.patient or case.name, row.labels[finding], case.trace.p[frame]))
    if not frames:
        first = f" {problems[0]}" if problems else ""
        raise LunglineError(
            f"No row of {table.name} labels an assessable frame of a counted clip.{first}"
        )
    patients, truth, p = zip(*frames, strict=True)
    return LabelledFrames(list(patients), np.array(truth), np.array(p), passed_over), problems
