"""`lungline data`: download the public clips, and move clips and labels in and out."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
from tqdm import tqdm

from lungline.core.errors import LunglineError
from lungline.core.files import atomic_write
from lungline.core.store.library import Library
from lungline.core.tables.catalogue import CREDITS, PublicClip, read_catalogue, sample
from lungline.core.tables.csv_writer import write_table
from lungline.core.tables.destinations import check_document, check_table
from lungline.core.tables.labels import read_labels
from lungline.core.workflows.door import Door
from lungline.core.workflows.door.intake import Outcome
from lungline.core.workflows.download import (
    TERMS,
    download_to_folder,
    licence_summary,
)
from lungline.core.workflows.exports import BOXES_START, LABEL_COLUMNS, boxes_as_coco, label_rows
from lungline.core.workflows.labelling import apply_labels

from .console import printable, progress_bar, tell

_EXISTING = click.Path(exists=True, path_type=Path)
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("data", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Get clips into the library. On its own, downloads all the public clips."""
    if context.invoked_subcommand is None:
        context.invoke(download)


@command.command()
@click.option("--dataset", type=click.Choice(list(CREDITS)), help="Only this data set.")
@click.option("--sample", "few", is_flag=True, help="Only a small, varied sample.")
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Into this folder, with a labels table for training, instead of the library.",
)
def download(dataset: str | None, few: bool, folder: Path | None) -> None:
    """Download the public clips and check their checksums. Run it again to carry on."""
    clips = [clip for clip in read_catalogue() if dataset in (None, clip.dataset)]
    clips = sample(clips) if few else clips
    _print_licences(clips)
    with progress_bar("Downloading", "files") as progress:
        if folder:
            failures = download_to_folder(clips, folder, progress)
        else:
            failures = Door.open().intake.download(clips, progress)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        present = [vars(clip) for clip in read_catalogue() if (folder / clip.file).exists()]
        write_table(folder / "clips.csv", list(vars(clips[0])), present)
    click.echo(
        f"{len(clips) - len(failures)} of {len(clips)} clips are in {folder or 'the library'}."
    )
    _fail_on(failures)


@command.command()
def licences() -> None:
    """Show who published the public clips, and on what terms."""
    _print_licences(read_catalogue())


@command.command("import")
@click.argument("paths", nargs=-1, type=_EXISTING)
@click.option("--analyse/--no-analyse", default=True, help="Or leave that to the app.")
def import_(paths: tuple[Path, ...], analyse: bool) -> None:
    """Import files, folders and zips. With no path, finish what was interrupted."""
    door = Door.open()
    # A running app may finish one of these first, and it is still to be reported.
    queued = [door.intake.queue(path) for path in paths]
    items = []
    for import_id in dict.fromkeys([*queued, *(each.id for each in door.intake.pending())]):
        with progress_bar("Importing", "files") as progress:
            items += door.intake.run(import_id, progress)
    if not items:
        click.echo("There are no files to import.")
    for item in items:
        if item.outcome is Outcome.PASSED_OVER:
            click.echo(printable(f"Passed over {item.name}: {item.reason}."))
    for outcome, count in Counter(item.outcome for item in items).items():
        click.echo(f"{outcome}: {count}")
    failures = [item.reason for item in items if item.outcome is Outcome.FAILED]
    if analyse:
        failures += door.jobs.analyse(partial(tqdm, desc="Analysing", unit="clip", disable=None))
    _fail_on(failures)


@command.command()
@click.argument("table", type=_EXISTING)
@click.option("--reader", help="Whose labels they are.  [default: the table's name]")
@click.option("--moved", is_flag=True, help="Match a name although its folder differs.")
def labels(table: Path, reader: str | None, moved: bool) -> None:
    """Apply a CSV or Excel table of labels to the library's clips."""
    applied = apply_labels(Library.open(), read_labels(table), reader or table.stem, moved=moved)
    click.echo(f"Clips matched: {applied.matched}\nLabels new or changed: {applied.changed}")
    if applied.doubtful:
        click.echo(f"Doubtful labels left open: {applied.doubtful}")
    if applied.may_have_moved:
        click.echo("If the clips from another folder are the ones meant, add --moved.")
    _fail_on([str(problem) for problem in applied.problems])


@command.command()
@click.option("--out", required=True, type=_FILE, help="The labels table to write.")
@click.option("--reader", help="Only this reader's labels.  [default: each clip's latest]")
@click.option("--boxes", type=_FILE, help="Also write the clinicians' boxes, as COCO.")
def export(out: Path, reader: str | None, boxes: Path | None) -> None:
    """Write the library's labels in the form that training reads."""
    check_table(out, LABEL_COLUMNS)
    if boxes:
        check_document(boxes, BOXES_START, "an earlier export of boxes")
    library = Library.open()
    if reader and reader not in (readers := library.readings.readers()):
        known = ", ".join(readers) or "none"
        raise LunglineError(f"{reader} has no readings here. The readers are: {known}.")
    rows = list(label_rows(library, reader))
    write_table(out, LABEL_COLUMNS, rows)
    if boxes:
        with atomic_write(boxes) as temporary:
            temporary.write_text(boxes_as_coco(library), encoding="utf-8")
    click.echo(f"Labelled clips: {len(rows)}. Their files are in {library.files.folder}")


def _print_licences(clips: Sequence[PublicClip]) -> None:
    for dataset, summary in licence_summary(clips).items():
        click.echo(f"{CREDITS[dataset]}\n  {summary}")
    click.echo(TERMS)


def _fail_on(failures: list[str]) -> None:
    tell(*failures)
    if failures:
        raise SystemExit(1)
