"""Writing and identifying files."""

import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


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


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A private file that has no name until it is whole, so that a kill leaves no part of it."""
    try:
        handle = os.open(path.parent, os.O_TMPFILE | os.O_RDWR, 0o600)
        source = os.open("/proc/self/fd", os.O_RDONLY)
    except (AttributeError, OSError):  # Elsewhere than on Linux, it is named only while copied.
        with tempfile.TemporaryFile(dir=path.parent) as file:
            yield file
            file.seek(0)
            with atomic_write(path) as temporary, temporary.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        return
    with os.fdopen(handle, "r+b") as file, ExitStack() as stack:
        stack.callback(os.close, source)
        yield file
        file.flush()
        os.fsync(handle)
        path.unlink(missing_ok=True)
        os.link(str(handle), path, src_dir_fd=source)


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
