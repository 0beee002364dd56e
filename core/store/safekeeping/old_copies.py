"""The copy of the database that is made before an upgrade, and kept only for a while."""

import sqlite3
import time
from contextlib import closing

from lungline.core.files import atomic_write
from lungline.core.store.database import Database, storage_errors

DAYS_KEPT = 30


def copy_before_upgrade(database: Database, version: int) -> None:
    """Call it under the write lock, before anything has been changed."""
    copy = database.path.with_name(f"{database.path.name}.schema-{version}")
    # Not as a file: closing any handle on the database would drop this process's locks on it.
    with (
        atomic_write(copy) as partial,
        database.read() as source,
        closing(sqlite3.connect(partial)) as target,
    ):
        source.backup(target)


def discard_copies(database: Database, older_than_days: float = 0) -> None:
    """Call it on deleting anything, which would otherwise live on in the copy."""
    with storage_errors():
        for copy in database.path.parent.glob("*.schema-*"):
            if not older_than_days or time.time() - copy.stat().st_mtime > older_than_days * 86400:
                copy.unlink(missing_ok=True)
