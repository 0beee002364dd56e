"""The files of a run, each with a fingerprint of everything that its row depends on."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lungline.core.media.discovery import PassedOver, find_clips


class Input(NamedTuple):
    """`file` is the path as found; `path` is absolute, for workers that run elsewhere.

    `is_file` is false for a missing path, and for a folder that is empty or cannot be listed.
    """

    file: str
    path: Path
    fingerprint: int
    size: int
    is_file: bool

    @property
    def name_key(self) -> int:
        """Tells the run's inputs apart, and stays the same if the file changes."""
        return _number(self.file)


def find_inputs(paths: Sequence[str], settings: str) -> Iterator[Input | PassedOver]:
    """A folder without a clip is itself an input, so that it gets a row that says so."""
    for given in paths:
        is_empty = True
        for entry in find_clips([given]):
            if isinstance(entry, PassedOver):
                yield entry
                continue
            is_empty = False
            inside = entry.path.relative_to(given).parts
            yield _input(os.path.join(given, *inside), settings)  # noqa: PTH118 - Path drops "./"
        if is_empty:
            yield _input(given, settings)


def _input(file: str, settings: str) -> Input:
    path = Path(file).absolute()
    try:
        status = path.stat()
        # A copy can keep the size and modification time, but it cannot keep the change time.
        state = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        is_file = stat.S_ISREG(status.st_mode)
    except OSError:
        state, is_file = (0, 0, 0), False
    return Input(file, path, _number((settings, file, str(path), state)), state[0], is_file)


def _number(value: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:8])
