"""A source and its scorer, each on a thread, from Start to Stop."""

import logging
import time
from collections.abc import Callable
from threading import Event, Thread

from lungline.core.errors import LunglineError
from lungline.core.inference.models import Models

from .corners import ScreenCorners
from .display import Display, Settings
from .inbox import Ending
from .recorder import Recorder
from .scorer import Pace, StreamScorer
from .source import Source

# While frames are waiting, scoring them comes first and drawing slows to this interval.
HURRIED_DRAW_S = 0.1
_log = logging.getLogger(__name__)


class LiveStream:
    """Runs once. Any thread may set `settings` and `corners`, which apply from the next frame.

    Attributes:
        display: The newest picture and findings; None before the first frame.
        ending: Why the stream is over; None until its last display is out.
    """

    def __init__(self, source: Source, models: Models, settings: Settings) -> None:
        self.source = source
        self.models = models
        self.settings = settings
        self.corners: ScreenCorners | None = None
        self.recorder = Recorder(simulated=source.simulated, replayed=source.replayed)
        self.display: Display | None = None
        self.ending: Ending | None = None
        self._next_zone = Event()
        self._threads: list[Thread] = []

    def start(self, on_change: Callable[[], object] = lambda: None) -> None:
        """`on_change` is called on the scorer's thread after each display, and at the end."""

        def score() -> None:
            self._guarded(lambda: self._score(on_change))
            self.ending = self.source.inbox.ending
            on_change()

        self._threads = [
            Thread(target=self._guarded, args=(self.source.run,), name="live-source", daemon=True),
            Thread(target=score, name="live-scorer", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def next_zone(self) -> None:
        """Clear the findings, as lifting the probe does."""
        self._next_zone.set()

    def stop(self) -> None:
        """Returns at once; the threads end, and release the device, within a frame or so."""
        self.source.inbox.close(Ending("Stopped."))

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except LunglineError as error:
            self.source.inbox.close(Ending(str(error), failed=True))
        except Exception:
            _log.exception("The live stream failed")
            self.source.inbox.close(Ending("Live mode failed. Start it again.", failed=True))

    def _score(self, on_change: Callable[[], object]) -> None:
        source, inbox, pace = self.source, self.source.inbox, Pace()
        patience, scorer, drawn_at = source.for_first_frame, None, 0.0
        while arrival := inbox.take(patience.seconds):
            patience = source.for_next_frame
            if scorer is None or scorer.corners != self.corners:
                scorer = self._replace(scorer, pace)
            if self._next_zone.is_set():
                self._next_zone.clear()
                scorer.findings.next_zone()
            scorer.push(arrival)
            if not len(inbox) or time.monotonic() - drawn_at >= HURRIED_DRAW_S:
                self.display = scorer.display(self.settings, source.partial)
                drawn_at = time.monotonic()
                on_change()
        # Has no effect if the inbox was closed, rather than silent for too long.
        inbox.close(Ending(patience.message, failed=True))
        if scorer is not None:
            scorer.flush()
            self.display = scorer.display(self.settings, source.partial)

    def _replace(self, scorer: StreamScorer | None, pace: Pace) -> StreamScorer:
        """Other corners make another picture, with its own beam, findings and recording."""
        if scorer is not None:
            scorer.flush()
            self.recorder.clear()
        beam, region = self.source.beam, self.source.region
        return StreamScorer(
            self.models, self.recorder, pace, corners=self.corners, beam=beam, region=region
        )
