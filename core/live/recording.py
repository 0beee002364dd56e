"""The frames behind a call, held in memory until someone asks to keep them."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

import cv2
import numpy as np

from lungline.core.inference.analysis import Analysis, FrameResult
from lungline.core.inference.models import Models
from lungline.core.media.video import even_size, write_video
from lungline.core.store.intake.clips import ClipRecord
from lungline.core.store.library import Library

from .quality import Advice

# Raw pictures would take up to 700 MB. At this quality the speckle survives.
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)


@dataclass(frozen=True, eq=False, slots=True)
class Shot:
    """One frame of a stream, with all that was made of it.

    Attributes:
        lost: Frames dropped just before it.
        moving_s: How much time it adds to a scan. A repeat or a lifted probe adds none.
    """

    result: FrameResult
    jpeg: bytes = b""
    lost: int = 0
    advice: Advice = Advice.GOOD
    moving_s: float = 0.0

    @property
    def time_s(self) -> float:
        return self.result.time_s


def compress(pixels: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", pixels, _JPEG)[1].tobytes()


@dataclass(frozen=True, eq=False)
class Recording:
    """A stretch of a stream. `partial`, `simulated` and `replayed` are as in `Source`."""

    shots: Sequence[Shot]
    models: Models
    partial: str | None = None
    simulated: bool = False
    replayed: ClipRecord | None = None

    def save(self, library: Library) -> str:
        """Put it in the library with no overlay, and return the clip's id.

        What the models saw live is stored as the clip's analysis. Analysing the video afresh would
        find the beam again and see compressed frames, so a close call could come out otherwise.
        """
        shots = list(_with_breaks(self.shots))
        size = even_size(*_decoded(shots[0].jpeg).shape[1::-1])
        times_s = [round(shot.time_s - shots[0].time_s, 4) for shot in shots]
        fps = round((len(shots) - 1) / times_s[-1], 2)
        black, video = np.zeros((*size[::-1], 3), np.uint8), io.BytesIO()
        pictures = (cv2.resize(_decoded(s.jpeg), size) if s.jpeg else black for s in shots)
        write_video(pictures, fps, video, times_s=times_s)

        name = f"Live {datetime.now():%Y-%m-%d %H.%M.%S}.mp4"
        patient = origin = None
        if replayed := self.replayed:
            patient, origin = replayed.patient, replayed.origin or replayed.id
        clip = library.clips.add(
            video.getvalue(), name, patient=patient, simulated=self.simulated, origin=origin
        ).clip
        results = [
            replace(result, time_s=time_s, beam=result.beam and result.beam.resized(size))
            for result, time_s in zip((shot.result for shot in shots), times_s, strict=True)
        ]
        models = self.models
        seen = Analysis.from_results(
            results, models.versions, fps=fps, partial=self.partial, covers=models.covers
        )
        library.analyses.keep(clip.id, models, seen)
        return clip.id


def _with_breaks(shots: Sequence[Shot]) -> Iterator[Shot]:
    """A video cannot say that frames are missing. A black frame breaks a run for whoever analyses
    it again. In the stored analysis, which knows of the gap, it counts for nothing."""
    yield Shot(replace(shots[0].result, repeat=False), shots[0].jpeg)
    for before, shot in pairwise(shots):
        if shot.result.after_gap:
            between_s = (before.time_s + shot.time_s) / 2
            yield Shot(replace(before.result, time_s=between_s, repeat=True, boxes=()))
        yield shot


def _decoded(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
