"""Backing the library up, and restoring it."""

from pathlib import Path

from lungline.core import paths
from lungline.core.errors import LunglineError
from lungline.core.store.database import DATABASE
from lungline.core.store.safekeeping.backup import Backup, back_up
from lungline.core.store.safekeeping.restore import Restored, restore

from .access import Access, Act, operation


class BackupAccess(Access):
    @operation(Act.EXPORT, local=True)
    def make(self, out: Path, *, replace: bool = False) -> Backup:
        return back_up(self._library.database, out, replace=replace)

    @operation(Act.CHANGE, local=True)
    def restored(self) -> None:
        """A restore happens before there is a door, so it is put in the audit trail afterwards."""


def make_backup(out: Path, *, replace: bool = False) -> Backup:
    """It creates no library, so a scheduled job that looks in the wrong place fails aloud."""
    from . import Door  # which imports this module

    if not (paths.home() / DATABASE).exists():
        raise LunglineError(f"There is no library in {paths.home()} to back up.")
    return Door.open().backups.make(out, replace=replace)


def restore_library(backup: Path, *, replace: bool = False) -> Restored:
    from . import Door

    restored = restore(backup, paths.home(), replace=replace)
    Door.open().backups.restored()
    return restored
