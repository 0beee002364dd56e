"""Apply a labels table to the library's clips."""

from dataclasses import dataclass, replace

from lungline.core.clinical.findings import Finding
from lungline.core.errors import LunglineError
from lungline.core.store.clips import set_attributes, set_patient
from lungline.core.store.database import now
from lungline.core.store.library import Library
from lungline.core.store.readings import Reading, insert_readings
from lungline.core.tables.label_matching import OTHER_FOLDER, match_labels
from lungline.core.tables.labels import LabelRow, LabelTable, Problem

# Columns that say which file a row means, rather than anything about it.
_NOT_ATTRIBUTES = {"sha256", "url", "original_name"}
_DOUBTFUL = "Its label is marked doubtful, so it is left open."


@dataclass(frozen=True)
class AppliedLabels:
    """Of the `matched` clips, `changed` got a new label and `doubtful` had theirs left open."""

    matched: int
    changed: int
    doubtful: int
    problems: tuple[Problem, ...]

    @property
    def may_have_moved(self) -> bool:
        return any(problem.cause == OTHER_FOLDER for problem in self.problems)


def apply_labels(
    library: Library, table: LabelTable, reader: str, *, moved: bool = False
) -> AppliedLabels:
    """Save the table as `reader`'s readings, all or none. A second time changes nothing.

    A library holds clips that the table knows nothing of, so folders must agree unless the user
    says that the clips have `moved`.
    """
    if not (reader := reader.strip()):
        raise LunglineError("Say whose labels these are.")
    names = library.clips.names()
    matching = match_labels(
        table,
        [(clip_id, name) for clip_id, own in names.items() for name in own],
        {clip_id: clip_id for clip_id in names},
        moved=moved,
    )
    earlier = library.readings.by_reader(reader)
    readings = []
    with library.database.write() as db:
        for clip_id, row in matching.rows.items():
            if row.patient:
                set_patient(db, clip_id, row.patient)
            columns = {k: value for k, value in row.columns.items() if k not in _NOT_ATTRIBUTES}
            set_attributes(db, clip_id, columns)
            if reading := _updated(earlier.get(clip_id, Reading(clip_id, reader)), table, row):
                readings.append(reading)
        insert_readings(db, readings)
    doubtful = sum(row.doubtful for row in matching.rows.values())
    return AppliedLabels(len(matching.rows), len(readings), doubtful, matching.problems)


def _updated(earlier: Reading, table: LabelTable, row: LabelRow) -> Reading | None:
    """The earlier reading with the row's answers, or None if they add nothing to it."""
    b_lines, consolidation = (
        None if table.doubts(row, finding) else row.labels.get(finding, earlier.label(finding))
        for finding in (Finding.B_LINES, Finding.CONSOLIDATION)
    )
    if (b_lines, consolidation) == (earlier.b_lines, earlier.consolidation):
        return None
    note = earlier.note.removesuffix(_DOUBTFUL).strip()
    return replace(
        earlier,
        b_lines=b_lines,
        grade=earlier.grade if b_lines else None,
        heterogeneous=earlier.heterogeneous and bool(b_lines),
        consolidation=consolidation,
        inadequate=False,
        note=f"{note} {_DOUBTFUL}".strip() if row.doubtful else note,
        blinded=None,
        read_at=now(),
    )
