"""Frames in, results out. Clip review, live mode, scoring and evaluation all run this."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from lungline.core.clinical.boxes import Detection
from lungline.core.clinical.findings import Finding, Overlay
from lungline.core.media.beam import Beam
from lungline.core.media.beam_tracker import BeamTracker
from lungline.core.media.clip import Clip, open_clip
from lungline.core.media.frame import Frame

from .analysis import Analysis, FrameResult
from .detector import MIN_FRAME_PROBABILITY
from .feed import Feed, Samples
from .marks import MarkEraser
from .models import Models, shipped_models
from .view_check import ViewEvidence, ViewSmoother, rule_out
from .views import View

Progress = Callable[[int, int | None], object]
# Gives the analysis a clip's frames, so that a caller can use the same decode for something else.
Read = Callable[[Clip], AbstractContextManager[Iterable[Frame]]]
Sampled = tuple[Frame, Beam | None, Samples]
Scored = tuple[FrameResult, ViewEvidence]

# Frames handed to a worker thread at a time: enough to hide the handover, few enough to hold.
CHUNK = 8
THREADS = 2


class StreamAnalyser:
    """Analyses one stream, in order. It holds the first frames back until it has found the beam.

    `beam` fixes the beam instead; `region` is where a DICOM file says that it lies.
    """

    def __init__(
        self,
        models: Models,
        beam: Beam | None = None,
        boxes: bool = True,
        region: tuple[int, int, int, int] | None = None,
    ) -> None:
        self.models = models
        self._boxes = boxes
        self._classifiers = models.classifiers
        self._detector = models.box_finder if boxes else None
        self._feed = Feed(classifier.input for classifier in self._classifiers)
        self._tracker = BeamTracker(beam, region)
        self._eraser = MarkEraser()
        self._view_check = models.view_check
        self._views = ViewSmoother()

    def push(self, frame: Frame) -> list[FrameResult]:
        return self._settle(self._score(self._sample(self._tracker.push(frame))))

    def flush(self) -> list[FrameResult]:
        return self._settle(self._score(self._sample(self._tracker.flush())))

    def run(self, frames: Iterable[Frame], threads: int = THREADS) -> Iterator[FrameResult]:
        """The same results as `push` and `flush`, with the networks running beside decoding."""
        if threads < 2:
            for chunk in self._chunks(frames):
                yield from self._settle(self._score(chunk))
            return
        with ThreadPoolExecutor(threads) as pool:
            waiting: deque[Future[list[Scored]]] = deque()
            for chunk in self._chunks(frames):
                waiting.append(pool.submit(self._score, chunk))
                if len(waiting) > 2 * threads:
                    yield from self._settle(waiting.popleft().result())
            for future in waiting:
                yield from self._settle(future.result())

    def _chunks(self, frames: Iterable[Frame]) -> Iterator[list[Sampled]]:
        tracked = self._tracker.track(frames)
        while chunk := self._sample(islice(tracked, CHUNK)):
            yield chunk

    def _sample(self, tracked: Iterable[tuple[Frame, Beam | None]]) -> list[Sampled]:
        clean = ((self._eraser.erase(frame, beam), beam) for frame, beam in tracked)
        return [(frame, beam, self._feed.push(frame, beam)) for frame, beam in clean]

    def _score(self, chunk: list[Sampled]) -> list[Scored]:
        return [self._score_frame(*sampled) for sampled in chunk]

    def _score_frame(
        self, frame: Frame, beam: Beam | None, samples: Samples
    ) -> tuple[FrameResult, ViewEvidence]:
        """All the work that depends on one frame alone, so that any thread may do it."""
        timing = (frame.index, frame.time_s, frame.repeat, frame.after_gap)
        if beam is None:
            return FrameResult(*timing, beam, View.NO_BEAM), self._read_view(frame, beam)
        p: dict[Finding, float] = {}
        maps: dict[str, np.ndarray] = {}
        lines = viewed = None
        find_boxes = partial(self._detector.detect, frame.pixels, beam) if self._detector else None
        draw: Callable[[int], tuple[Detection, ...]] | None = find_boxes
        for classifier in self._classifiers:
            sample, recent = samples[classifier.input]
            seen = classifier.read(classifier.input.scale(sample, recent), beam)
            p, maps, draw = p | seen.p, maps | seen.maps, draw or seen.boxes
            lines = lines if seen.lines is None else seen.lines
            viewed = viewed if seen.views is None else (sample, seen.views)
        suspected = any(f.overlay is Overlay.BOXES and p[f] >= MIN_FRAME_PROBABILITY for f in p)
        boxes = draw(frame.index) if draw and suspected and self._boxes else ()
        result = FrameResult(*timing, beam, View.LUNG, p, maps, lines, boxes)
        return result, self._read_view(frame, beam, viewed)

    def _read_view(
        self, frame: Frame, beam: Beam | None, viewed: tuple[np.ndarray, np.ndarray] | None = None
    ) -> ViewEvidence:
        if self._view_check is None:
            return ViewEvidence(rule_out(frame.pixels, beam))
        return self._view_check.read(frame.pixels, beam, frame.erased, viewed)

    def _settle(self, scored: list[Scored]) -> list[FrameResult]:
        """The work that depends on earlier frames."""
        return [
            replace(result, view=self._views.push(reading, result.time_s, repeat=result.repeat))
            for result, reading in scored
        ]


def analyse_frames(
    frames: Iterable[Frame],
    models: Models | None = None,
    *,
    beam: Beam | None = None,
    boxes: bool = True,
    fps: float | None = None,
    region: tuple[int, int, int, int] | None = None,
    threads: int = THREADS,
    progress: Callable[[int], object] | None = None,
) -> Analysis:
    """Analyse frames from any source. `progress` is told how many are done."""
    models = models or shipped_models()
    results = []
    for result in StreamAnalyser(models, beam, boxes, region).run(frames, threads):
        results.append(result)
        if progress and len(results) % (4 * CHUNK) == 0:
            progress(len(results))
    return Analysis.from_results(results, models.versions, fps=fps, covers=models.covers)


def plain_read(clip: Clip) -> AbstractContextManager[Iterable[Frame]]:
    return nullcontext(clip.frames())


def analyse_clip(
    path: Path | str,
    models: Models | None = None,
    *,
    beam: Beam | None = None,
    boxes: bool = True,
    name: str | None = None,
    threads: int = THREADS,
    progress: Progress | None = None,
    read: Read = plain_read,
) -> Analysis:
    """Analyse a video, DICOM or image file, with the shipped models unless others are given.

    `progress` is told the frames done and the frames expected. Errors call the file `name`.
    """
    with open_clip(Path(path), name) as clip, read(clip) as frames:
        info = clip.info
        analysis = analyse_frames(
            frames,
            models,
            beam=beam,
            boxes=boxes,
            fps=info.fps,
            region=info.region,
            threads=threads,
            progress=progress and (lambda done: progress(done, info.frame_count)),
        )
        return replace(analysis, mm_per_pixel=info.mm_per_pixel, partial=clip.partial)
