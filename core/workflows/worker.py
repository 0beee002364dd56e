"""Work through unfinished imports and unanalysed clips in the background."""

import logging
import threading
from contextlib import suppress

from lungline.core.errors import LunglineError
from lungline.core.inference.bundle import BundleError
from lungline.core.inference.models import Models
from lungline.core.store.attempts import attempt
from lungline.core.store.database import StoreError
from lungline.core.store.library import Library


class _StoppedError(Exception):
    pass


class Worker:
    """One thread, alive only while there is work. The queue is the database, so a restart
    loses nothing. `problem` says why the work stopped, if it was not asked to."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._wanted: Models | None = None
        self.paused = False
        self.problem: str | None = None

    @property
    def busy(self) -> bool:
        return self._thread is not None

    def start(self, models: Models) -> None:
        """Make sure that the work gets done with these models, unless it is paused."""
        with self._lock:
            self._wanted = models
            if self._thread is None and not self.paused:
                self._thread = threading.Thread(target=self._work, name="library", daemon=True)
                self._thread.start()

    def pause(self) -> None:
        """Stop after the clip in hand."""
        self.paused = True

    def resume(self, models: Models) -> None:
        self.paused, self.problem = False, None
        self.start(models)

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while models := self._next_round():
            try:
                with suppress(_StoppedError):
                    self._round(models)
            except LunglineError as error:
                self.paused, self.problem = True, str(error)
            except Exception:
                logging.getLogger(__name__).exception("The library's background work failed")
                self.paused, self.problem = True, "Something went wrong while reading a clip."

    def _next_round(self) -> Models | None:
        # Deciding to end under the lock means that a `start` at that moment is never lost.
        with self._lock:
            models, self._wanted = self._wanted, None
            if models is None or self.paused:
                self._thread = None
                return None
            return models

    def _round(self, models: Models) -> None:
        def check(*_: object) -> None:
            if self.paused:
                raise _StoppedError

        for pending in self._library.imports.pending():
            self._library.imports.run(pending.id, check, wait=False)
        for clip_id in self._library.analyses.waiting(models.key):
            if self.paused or self._wanted:
                return
            analyse_waiting(self._library, clip_id, models)


def analyse_waiting(library: Library, clip_id: str, models: Models) -> str | None:
    """Analyse one clip of the queue. If the clip is at fault, note that and return the message."""
    clip = library.clips.find(clip_id)
    if clip is None:
        return None
    try:
        with attempt(library.database, f"analysis.{clip_id}", clip.name, clip_id):
            library.analysis(clip_id, models)
    except (StoreError, BundleError):
        raise
    except LunglineError as error:
        library.analyses.record_failure(clip_id, models.key, str(error))
        return str(error)
    return None
