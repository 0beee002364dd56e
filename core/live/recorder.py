"""The last half minute of a stream, held in memory until someone asks to keep it."""

import io
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from threading import Lock
from typing import NamedTuple

import cv2
import numpy as np

from lungline.core.errors import LunglineError
from lungline.core.media.frame import Frame
from lungline.core.media.video import write_video
from lungline.core.store.clips import ClipRecord
from lungline.core.store.library import Library

MAX_SECONDS = 30
# Raw pictures would take up to 2 GB. At this quality the speckle survives.
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)


class _Kept(NamedTuple):
    time_s: float
    after_gap: bool
    jpeg: np.ndarray


class Recorder:
    """One thread may `add` while another saves. `replayed` is as in `Source`."""

    def __init__(self, *, simulated: bool = False, replayed: ClipRecord | None = None) -> None:
        self._simulated = simulated
        self._replayed = replayed
        self._kept: deque[_Kept] = deque()
        self._lock = Lock()

    def add(self, frame: Frame) -> None:
        with self._lock:
            if frame.repeat and self._kept:
                jpeg = self._kept[-1].jpeg
            else:
                jpeg = cv2.imencode(".jpg", frame.pixels, _JPEG)[1]
            self._kept.append(_Kept(frame.time_s, frame.after_gap, jpeg))
            while frame.time_s - self._kept[0].time_s >= MAX_SECONDS:
                self._kept.popleft()

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()

    def save(self, library: Library, seconds: float) -> str:
        """Put the last `seconds`, with no overlay, in the library, and return the clip's id."""
        with self._lock:
            kept = [k for k in self._kept if self._kept[-1].time_s - k.time_s < seconds - 1e-6]
        if len(kept) < 2:
            raise LunglineError("There is nothing to save yet. Start the stream first.")
        steps = np.diff([k.time_s for k in kept])
        unbroken = steps[[not k.after_gap for k in kept[1:]]]
        fps = round(1 / float(np.mean(unbroken if len(unbroken) else steps)), 2)
        video = io.BytesIO()
        write_video(_pictures(kept), fps, video)
        name = f"Live {datetime.now():%Y-%m-%d %H.%M.%S}.mp4"
        patient = origin = None
        if replayed := self._replayed:
            patient, origin = replayed.patient, replayed.origin or replayed.id
        return library.clips.add(
            video.getvalue(), name, patient=patient, simulated=self._simulated, origin=origin
        ).clip.id


def _pictures(kept: list[_Kept]) -> Iterator[np.ndarray]:
    for position, frame in enumerate(kept):
        pixels = np.asarray(cv2.imdecode(frame.jpeg, cv2.IMREAD_COLOR))
        if position and frame.after_gap:
            # A video cannot say that frames are missing. A blank frame breaks a run just the same.
            yield np.zeros_like(pixels)
        yield pixels
