"""Score files and folders into results.csv: what `lungline score` does."""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lungline.core.errors import LunglineError
from lungline.core.inference.models import Models, shipped_models
from lungline.core.media.discovery import PassedOver
from lungline.core.tables.destinations import check_csv_name

from .clip_score import Points, RowStatus
from .engines import on_cluster, on_this_machine
from .inputs import Input, find_inputs
from .result_files import open_result_files, scored_files
from .scorer import Job, Scored

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Summary:
    """The rows now in the file, by status; `kept` of them are from an earlier run."""

    statuses: Counter[RowStatus]
    kept: int
    passed_over: int

    @property
    def rows(self) -> int:
        return self.statuses.total()

    @property
    def errors(self) -> int:
        return self.statuses[RowStatus.ERROR]


class Watcher:
    """Is told how a run is going. Override what you want to show."""

    def passed_over(self, entry: PassedOver) -> None:
        """A file in a folder is not a clip."""

    def started(self, total: int, kept: int, dropped: int) -> None:
        """`kept` of the `total` rows are there already; `dropped` earlier ones no longer apply."""

    def frames_done(self, done: int, expected: int | None) -> None:
        """Progress inside the clip, when the run has only one."""

    def scored(self, scored: Scored) -> None:
        """A row has been written."""


def score_files(
    paths: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    traces: AnyPath | None = None,
    models: Models | None = None,
    points: Points | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher | None = None,
) -> Summary:
    """Give every clip a row in `out`, keeping the rows there that still hold.

    >>> score_files(["clips/"], "results.csv").errors
    0

    Args:
        traces: Where to write a row for every frame too.
        models: The shipped ones by default.
        points: Thresholds; each model's own for the findings left out.
        jobs: Cores to use; all by default.
        scheduler: A Dask scheduler's address, to score on its workers instead.
    """
    given = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    outputs = [Path(path) for path in (out, traces) if path is not None]
    models, watcher = models or shipped_models(), watcher or Watcher()
    job = Job.of(models, points, traces is not None)
    _check_outputs(outputs)

    # The folders are walked twice, so that only two numbers are held for each clip, never its path.
    names, wanted, passed_over = _survey(find_inputs(given, job.settings), outputs, watcher)
    with open_result_files(
        outputs[0], outputs[1] if traces else None, wanted, models.findings
    ) as result_files:
        watcher.started(len(wanted), len(result_files.kept), result_files.dropped)
        done = np.isin(wanted, result_files.kept)
        items = _still_to_do(find_inputs(given, job.settings), names, done)
        if scheduler:
            results = on_cluster(items, job, scheduler)
        else:
            progress = watcher.frames_done if len(wanted) == 1 else None
            results = on_this_machine(
                items, job, len(wanted) - len(result_files.kept), jobs, progress
            )
        statuses = result_files.kept_statuses.copy()
        with closing(results):
            for scored in results:
                result_files.add(scored.lines)
                statuses[scored.status] += 1
                watcher.scored(scored)
    # A network disk that drops out must not look like success.
    if missing := np.count_nonzero(~done):
        raise LunglineError(
            f"{missing:,} of the clips disappeared during the run and have no row. "
            "Run the same command again to resume."
        )
    return Summary(statuses, len(result_files.kept), passed_over)


def _check_outputs(outputs: list[Path]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise LunglineError("The results and the traces need a file each.")
    for path in outputs:
        check_csv_name(path, may_compress=False)


def _survey(
    entries: Iterable[Input | PassedOver], outputs: list[Path], watcher: Watcher
) -> tuple[np.ndarray, np.ndarray, int]:
    """The inputs' name keys, sorted; their fingerprints; and how many files were passed over."""
    file_names, places = {path.name for path in outputs}, {path.resolve() for path in outputs}
    name_keys, fingerprints, passed_over = array("Q"), array("Q"), 0
    out_of_reach = []
    for entry in entries:
        is_output = entry.path.name in file_names and entry.path.resolve() in places
        if isinstance(entry, Input):
            if is_output:
                raise LunglineError(f"{entry.file} is an input; the results would overwrite it.")
            name_keys.append(entry.name_key)
            fingerprints.append(entry.fingerprint)
            if not entry.is_file:
                out_of_reach.append(entry.file)
        elif not is_output:
            watcher.passed_over(entry)
            passed_over += 1
    if out_of_reach:
        _spare_earlier_rows(outputs[0], out_of_reach, len(out_of_reach) == len(name_keys))
    names, first = np.unique(np.frombuffer(name_keys, np.uint64), return_index=True)
    return names, np.frombuffer(fingerprints, np.uint64)[first], passed_over


def _spare_earlier_rows(results: Path, out_of_reach: list[str], is_everything: bool) -> None:
    """A mistyped path, or a disk that is not mounted, must not erase a night's work."""
    folders = tuple(path.rstrip(os.sep) + os.sep for path in out_of_reach)
    for file in scored_files(results):
        if file.startswith(folders) or (is_everything and file not in out_of_reach):
            path = next((p for p in out_of_reach if file.startswith(p)), out_of_reach[0])
            raise LunglineError(
                f"No clip was found at {path}, and going on would erase rows of {results}. "
                "Check the path, or name another file for the results."
            )


def _still_to_do(
    entries: Iterable[Input | PassedOver], names: np.ndarray, done: np.ndarray
) -> Iterator[Input]:
    """Each input once. One that has arrived since the survey is left for the next run."""
    for entry in entries:
        if isinstance(entry, Input):
            key = np.uint64(entry.name_key)
            place = int(np.searchsorted(names, key))
            if place < len(names) and names[place] == key and not done[place]:
                done[place] = True
                yield entry
