"""A clip or the simulator, played in real time as if it came from a scanner."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from lungline.core.errors import LunglineError
from lungline.core.media.beam import Beam
from lungline.core.media.clip import open_clip
from lungline.core.media.frame import ASSUMED_FPS, Frame
from lungline.core.simulation.phantom import SimulatedClip
from lungline.core.store.intake.clips import ClipRecord

from .inbox import Arrival, Ending
from .source import Source

# A replay that is itself held up goes on from there, rather than in a burst that no scanner sends.
MAX_CATCH_UP_S = 0.1


class Replay(Source):
    """Plays `frames()` at their own pace; with `loop`, again and again."""

    def __init__(self, frames: Callable[[], Iterable[Frame]], *, loop: bool = False) -> None:
        super().__init__()
        self._frames = frames
        self._loop = loop

    def run(self) -> None:
        started = time.monotonic()
        for frame, time_s, cut in self._passes():
            started = max(started, time.monotonic() - time_s - MAX_CATCH_UP_S)
            if self.inbox.closed.wait(max(0, started + time_s - time.monotonic())):
                return
            self.inbox.put(Arrival(frame.pixels.view, time_s, cut=cut))
        self.inbox.close(Ending("The replay has finished."))

    def _passes(self) -> Iterator[tuple[Frame, float, bool]]:
        offset_s = 0.0
        while True:
            for frame in self._frames():
                # The end of one pass and the start of the next must not add up to a run.
                is_seam = frame.index == 0 and offset_s > 0
                yield frame, offset_s + frame.time_s, frame.after_gap or is_seam
            if not self._loop:
                return
            offset_s += frame.time_s + (frame.time_s / max(frame.index, 1) or 1 / ASSUMED_FPS)


def replay_clip(
    path: Path,
    name: str | None = None,
    *,
    loop: bool = False,
    beam: Beam | None = None,
    record: ClipRecord | None = None,
) -> Replay:
    """A file's frames, with the same hints about the beam that reviewing it uses."""

    def frames() -> Iterator[Frame]:
        with open_clip(path, name) as clip:
            replay.region = clip.info.region
            for frame in clip.frames():
                replay.partial = clip.partial
                yield frame
            replay.partial = clip.partial
            if clip.partial:
                raise LunglineError(f"{clip.name}: {clip.partial}.")

    replay = Replay(frames, loop=loop)
    replay.beam, replay.replayed = beam, record
    replay.simulated = bool(record and record.simulated)
    return replay


def replay_simulation(clip: SimulatedClip) -> Replay:
    """The phantom, breathing for ever. It is drawn once, so that it costs the scorer nothing."""
    replay = Replay(cache(lambda: list(clip.frames())), loop=True)
    replay.simulated = True
    return replay
