"""Frames in, results out. Clip review, live mode, scoring and evaluation all run this."""

from collections import defaultdict, deque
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
from lungline.core.media.beam_tracker import BeamTracker, Tracked
from lungline.core.media.clip import Clip, open_clip
from lungline.core.media.frame import Frame

from .analysis import Analysis, FrameResult
from .detector import MIN_FRAME_PROBABILITY
from .feed import Feed, Samples
from .marks import MarkEraser
from .models import Models, shipped_models
from .panes import PaneMerger
from .view_check import ViewEvidence, ViewSmoother, rule_out
from .views import View

Progress = Callable[[int, int | None], object]
# Gives the analysis a clip's frames, so that a caller can use the same decode for something else.
Read = Callable[[Clip], AbstractContextManager[Iterable[Frame]]]
# One frame's live scans, by their place on the screen.
Sampled = dict[int, tuple[Frame, Beam | None, Samples]]
Scored = dict[int, tuple[FrameResult, ViewEvidence]]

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
        self._tracker = BeamTracker(beam, region, models.area_network)
        self._view_check = models.view_check
        inputs = [classifier.input for classifier in self._classifiers]
        # Each scan on the screen has a past of its own.
        self._feeds: dict[int, Feed] = defaultdict(lambda: Feed(inputs))
        self._erasers: dict[int, MarkEraser] = defaultdict(MarkEraser)
        self._views: dict[int, ViewSmoother] = defaultdict(ViewSmoother)
        self._merger = PaneMerger({f: models.default_point(f).t for f in models.findings})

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
        tracked = self._tracker.track_panes(frames)
        while chunk := self._sample(islice(tracked, CHUNK)):
            yield chunk

    def _sample(self, tracked: Iterable[Tracked]) -> list[Sampled]:
        return [
            {place: self._sample_pane(frame, panes.get(place), place) for place in panes or [0]}
            for frame, panes in tracked
        ]

    def _sample_pane(
        self, frame: Frame, beam: Beam | None, place: int
    ) -> tuple[Frame, Beam | None, Samples]:
        frame = self._erasers[place].erase(frame, beam)
        return frame, beam, self._feeds[place].push(frame, beam)

    def _score(self, chunk: list[Sampled]) -> list[Scored]:
        return [{place: self._score_frame(*s) for place, s in panes.items()} for panes in chunk]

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
            self._merger.merge({place: self._judge(place, *pane) for place, pane in panes.items()})
            for panes in scored
        ]

    def _judge(self, place: int, result: FrameResult, reading: ViewEvidence) -> FrameResult:
        view = self._views[place].push(reading, result.time_s, repeat=result.repeat)
        # Through the wrong beam, lung may look like anything.
        if result.beam and result.beam.doubtful and view in (View.LUNG, View.OTHER_ORGAN):
            view = View.DOUBTFUL_BEAM
        return replace(result, view=view)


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
