"""The files of a series, packed unchanged into one so that it has one checksum and one place."""

import io
import math
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from lungline.core.media import limits
from lungline.core.media.errors import UnreadableError
from lungline.core.media.formats import SERIES_FOLDER
from lungline.core.media.frame import ASSUMED_FPS
from lungline.core.media.reader import Picture, Reader, plausible_fps


def write_series(frames: Iterable[Path], path: Path) -> None:
    with zipfile.ZipFile(path, "w") as series:
        for index, frame in enumerate(frames):
            entry = zipfile.ZipInfo(f"{SERIES_FOLDER}{index}")
            entry.create_system = 0  # The same frames give the same bytes on any machine.
            with frame.open("rb") as source, series.open(entry, "w") as packed:
                shutil.copyfileobj(source, packed)


class SeriesReader(Reader):
    """`reader_for` opens one frame's file."""

    def __init__(self, file: BinaryIO, reader_for: Callable[[BinaryIO], Reader]) -> None:
        self._series, self._reader_for = zipfile.ZipFile(file), reader_for
        self._entries = self._series.infolist()
        limits.check_frame_count(len(self._entries))
        infos = [reader.info for reader in self._readers()]
        times_s = [info.taken_s for info in infos]
        is_timed = all(earlier < later for earlier, later in pairwise(times_s))
        span_s = times_s[-1] - times_s[0] if is_timed else math.nan
        fps = plausible_fps((len(infos) - 1) / span_s) if span_s > 0 else None
        self._times_s = [
            time_s - times_s[0] if fps else index / ASSUMED_FPS
            for index, time_s in enumerate(times_s)
        ]
        self.info = replace(infos[0], fps=fps, frame_count=len(infos), is_still=False)

    def pictures(self) -> Iterator[Picture]:
        for time_s, reader in zip(self._times_s, self._readers(), strict=True):
            yield Picture(round(time_s, 6), next(reader.pictures()).pixels)

    def _readers(self) -> Iterator[Reader]:
        for entry in self._entries:
            if entry.compress_type != zipfile.ZIP_STORED:
                raise UnreadableError("it is a zip, not a clip; unpack it first")
            with closing(self._reader_for(io.BytesIO(self._series.read(entry)))) as reader:
                yield reader
