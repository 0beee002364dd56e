"""Bring a database up to date. Version N is every SQL file in ``schema/N``."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from .database import Database, StoreError
from .safekeeping.old_copies import copy_before_upgrade
from .upgrade_to_2 import upgrade

SCHEMA = Path(__file__).parent / "schema"
_AFTER_THE_SQL = {2: upgrade}


def migrate(database: Database, schema: Path = SCHEMA) -> None:
    """Apply the missing versions in one transaction, so a failure leaves the old library intact."""
    latest = max(int(folder.name) for folder in schema.glob("[0-9]*"))
    if database.value("PRAGMA user_version") == latest:
        return
    with database.write() as db:
        # Read again under the lock: another process may have got here first.
        current = db.execute("PRAGMA user_version").fetchone()[0]
        if current > latest:
            raise StoreError(
                f"This library was written by a newer Lungline (schema {current}; this one reads "
                f"up to {latest}). Upgrade Lungline to open it."
            )
        if 0 < current < latest:
            copy_before_upgrade(database, current)
        for version in range(current + 1, latest + 1):
            for script in sorted((schema / str(version)).glob("*.sql")):
                for statement in _statements(script):
                    db.execute(statement)
            if step := _AFTER_THE_SQL.get(version):
                step(db, database.path.parent)
        db.execute(f"PRAGMA user_version = {latest}")


def _statements(script: Path) -> Iterator[str]:
    # sqlite3's own executescript would commit the open transaction first.
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
