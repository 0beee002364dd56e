"""A clip's preview together with what the player needs to know about its frames."""

import io
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from queue import Queue

import av
import numpy as np

from lungline.core.files import atomic_write
from lungline.core.media.frame import Frame
from lungline.core.media.preview import make_preview

_FRAMES_WAITING = 32


@dataclass(frozen=True, eq=False)
class Playable:
    """`video` is an MP4 that shows frame i from i / `rate`; `time_s` gives the true times.

    `size` is the first picture's (width, height), and `fps` the rate that the clip states, or 0.
    """

    video: np.ndarray
    rate: float
    time_s: np.ndarray
    size: tuple[int, int]
    fps: float

    @classmethod
    def record(
        cls, frames: Iterable[Frame], fps: float | None, frame_count: int | None
    ) -> "Playable":
        times: list[float] = []
        shapes: list[tuple[int, ...]] = []

        def noted() -> Iterator[Frame]:
            for frame in frames:
                if not times:
                    shapes.append(frame.pixels.shape)
                times.append(frame.time_s)
                yield frame

        preview = make_preview(noted(), fps, frame_count)
        height, width, _ = shapes[0]
        video = np.frombuffer(preview.data, np.uint8)
        return cls(video, preview.fps, np.array(times, float), (width, height), fps or 0.0)

    @classmethod
    def load(cls, path: Path) -> "Playable":
        with np.load(path) as saved:
            width, height = saved["size"].tolist()
            rate, fps = float(saved["rate"]), float(saved["fps"])
            return cls(saved["video"], rate, saved["time_s"], (width, height), fps)

    def save(self, path: Path) -> None:
        with atomic_write(path) as temporary, temporary.open("wb") as file:
            np.savez(file, **vars(self))

    @property
    def end_s(self) -> float:
        """When the last frame leaves the screen."""
        return float(self.time_s[-1]) + 1 / self.rate

    def grey_pictures(self, first: int, stop: int) -> Iterator[np.ndarray]:
        """Frames `first` to `stop`, reached by seeking, so the end of a long clip costs no more."""
        with av.open(io.BytesIO(self.video.tobytes()), "r", format="mp4") as container:
            container.seek(int(first / self.rate * av.time_base))
            frames = container.decode(video=0)
            wanted = itertools.dropwhile(lambda frame: frame.time * self.rate < first - 0.5, frames)
            for frame in itertools.islice(wanted, stop - first):
                yield frame.to_ndarray(format="gray")


@contextmanager
def recorded_in_passing(
    frames: Iterable[Frame], fps: float | None, frame_count: int, keep: Callable[[Playable], object]
) -> Iterator[Iterator[Frame]]:
    """Yield the frames to another reader, who must take them all, and record them beside it.

    `keep` gets the playable, unless the block is cut short.
    """
    waiting: Queue[Frame | None] = Queue(_FRAMES_WAITING)

    def record() -> Playable:
        arriving = iter(waiting.get, None)
        try:
            return Playable.record(arriving, fps, frame_count)
        finally:
            deque(arriving, 0)  # After a failure, the reader must not wait on a full queue.

    def passing() -> Iterator[Frame]:
        for frame in frames:
            waiting.put(frame)
            yield frame

    with ThreadPoolExecutor(1) as pool:
        playable = pool.submit(record)
        try:
            yield passing()
        finally:
            waiting.put(None)
    keep(playable.result())
