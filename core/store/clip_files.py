"""The clips' files, kept in step with their rows whenever the process is killed."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from .database import Database, DiskFullError, storage_errors
from .label_imports import forget_empty
from .old_copies import discard_copies
from .patients import forget_unused
from .sign_off import refuse_if_signed


class ClipFiles:
    """A file is noted as loose before it moves in, and when its row is deleted.

    Only noted files are ever swept, so losing the database never takes the clips with it.
    """

    def __init__(self, database: Database, home: Path) -> None:
        self._database = database
        self.folder = home / "clips"
        self._derived = home / "derived"
        self.claims = home / "claims"
        for folder in (self.folder, self._derived, self.claims):
            with suppress(OSError):
                folder.mkdir(mode=0o700, exist_ok=True)

    def derived_folder(self, clip_id: str) -> Path:
        folder = self._derived / clip_id
        with suppress(OSError):  # Whoever writes there finds out; a reader need not.
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def expect(self, file: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO loose_files VALUES (?)", (file,))

    def sweep(self) -> None:
        """Remove the loose files that no clip owns, and whatever was derived from them."""
        if not self._database.value("SELECT 1 FROM loose_files"):
            return
        # Files move in under the write lock too, so none can be caught half way.
        with self._database.write() as db:
            orphans = "SELECT file FROM loose_files WHERE file NOT IN (SELECT file FROM clips)"
            for (file,) in db.execute(orphans).fetchall():
                self._remove(file)
            db.execute("DELETE FROM loose_files")

    def delete(self, clip_ids: Iterable[str]) -> None:
        """Remove clips with everything derived from them or said about them."""
        ids = [(clip_id,) for clip_id in clip_ids]
        with self._database.read() as db:
            refuse_if_signed(db, (clip_id for (clip_id,) in ids))
        discard_copies(self._database)
        try:
            self._delete_rows(ids)
        except DiskFullError:
            # A clip's own files make the room for its rows to go, one clip at a time.
            with self._database.reserve_freed():
                for each in ids:
                    for (file,) in self._database.rows("SELECT file FROM clips WHERE id = ?", each):
                        self._remove(file)
                    self._delete_rows([each])

    def _delete_rows(self, ids: list[tuple[str]]) -> None:
        with self._database.write() as db:
            db.executemany(
                "INSERT OR IGNORE INTO loose_files SELECT file FROM clips WHERE id = ?", ids
            )
            db.executemany("DELETE FROM clips WHERE id = ?", ids)
            forget_unused(db)
            forget_empty(db)
        self.sweep()

    def _remove(self, file: str) -> None:
        with storage_errors():
            for path in (self.folder / file, *self.claims.glob(f"{Path(file).stem}.*")):
                path.unlink(missing_ok=True)
        shutil.rmtree(self._derived / Path(file).stem, ignore_errors=True)


def write_private(source: BinaryIO, path: Path) -> None:
    """Stream into a new file that only the user can read, and wait until it is on the disk."""
    with storage_errors():
        path.touch(mode=0o600)
        with path.open("wb") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
