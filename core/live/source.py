"""What every source of live frames has in common."""

from collections import deque
from dataclasses import dataclass
from functools import partial
from statistics import median

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lungline.core.media.beam import Beam
from lungline.core.media.frame import ASSUMED_FPS
from lungline.core.store.intake.clips import ClipRecord

from .fields import Fields
from .inbox import Arrival, Inbox

# A step this many times the usual one means a lost frame. Cameras' clocks jitter by less.
GAP_STEPS = 1.75
STEPS_REMEMBERED = 31


@dataclass(frozen=True)
class Patience:
    """How long to wait for a frame, and what to say when none comes."""

    seconds: float | None
    message: str = ""


class Source:
    """Puts frames into its inbox as they happen.

    Attributes:
        beam: Fixes the beam instead of finding it.
        region: Where a DICOM file says that the beam lies.
        partial: Why a replayed file's frames are not the whole recording.
        replayed: The library clip that is playing, whose patient and origin a saved part keeps.
    """

    simulated = False
    beam: Beam | None = None
    region: tuple[int, int, int, int] | None = None
    partial: str | None = None
    replayed: ClipRecord | None = None
    for_first_frame = Patience(None)
    for_next_frame = Patience(None)

    def __init__(self) -> None:
        self.inbox = Inbox()

    def run(self) -> None:
        """Deliver frames until the inbox closes, then release the device. Has its own thread."""


class VideoSource(Source):
    """A camera or capture card. It tells of frames lost on the way only by its timestamps."""

    pixel_aspect: float | None = None

    def __init__(self) -> None:
        super().__init__()
        self._reformatter = VideoReformatter()
        self._fields = Fields()
        self._steps: deque[float] = deque(maxlen=STEPS_REMEMBERED)
        self._last_stamp: float | None = None
        self._time_s = 0.0

    def receive(self, frame: av.VideoFrame) -> None:
        """Hand a frame over. Quick enough to call from an event loop."""
        lost = self._advance(frame.time)
        self.inbox.put(Arrival(partial(self._pixels, frame), self._time_s, lost))

    def _pixels(self, frame: av.VideoFrame) -> np.ndarray:
        rgb = self._reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
        return self._fields.whole(rgb, interlaced=frame.interlaced_frame, aspect=self.pixel_aspect)

    def _advance(self, stamp: float) -> int:
        """Move the clock on to a frame, and return how many are missing before it."""
        previous, self._last_stamp = self._last_stamp, stamp
        if previous is None:
            return 0
        usual = median(self._steps) if self._steps else 1 / ASSUMED_FPS
        # A device that restarts sets its clock back.
        step = stamp - previous if stamp > previous else usual
        self._time_s += step
        self._steps.append(step)
        # The first few steps are too uneven to say what is usual.
        return round(step / usual) - 1 if len(self._steps) > 5 and step > GAP_STEPS * usual else 0
