"""Writing and identifying files."""

import errno
import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a private temporary path that replaces `path` only if the block succeeds."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-", suffix=path.suffix)
    os.close(handle)
    temporary = Path(name)
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Wait until the folder's list of names is on the disk, where the system offers that."""
    with suppress(PermissionError):  # Windows opens no folder.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        except OSError as error:
            if error.errno != errno.EINVAL:  # as on some network shares
                raise
        finally:
            os.close(handle)


def checksum(path: Path) -> str:
    """The file's SHA-256, which is how a clip is recognised under any name."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
