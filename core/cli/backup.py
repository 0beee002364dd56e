"""`lungline backup`: the whole library in one file."""

from pathlib import Path

import click

from lungline.core.wording import counted
from lungline.core.workflows.door.backups import make_backup

from .console import fail_on


@click.command("backup")
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="A new file, or a folder in which to make one that is named by its time.",
)
@click.option(
    "--replace", is_flag=True, help="Write over an earlier backup, once this one is whole."
)
def command(out: Path, replace: bool) -> None:
    """Back the library up. The app may go on running."""
    backup = make_backup(out, replace=replace)
    click.echo(f"Backed up the library, with {counted(backup.clips, 'clip')}, to {backup.path}.")
    fail_on([f"{name} is missing or damaged in the library." for name in backup.damaged])
