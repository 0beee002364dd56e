"""The background work, as those who watch it see it."""

from collections.abc import Callable, Iterable

from lungline.core.store.library import Library
from lungline.core.workflows.worker import PAUSED, Worker, analyse_waiting

from .access import Access, Act, operation
from .actor import Actor


class JobAccess(Access):
    def __init__(self, library: Library, actor: Actor, worker: Worker) -> None:
        super().__init__(library, actor)
        self._worker = worker

    @property
    def paused(self) -> bool:
        return bool(self._library.settings.for_user("").get(PAUSED))

    @property
    def problem(self) -> str | None:
        """Why the work is held up. It is tried again by itself."""
        return self._worker.problem

    @operation(Act.CHANGE, local=True)
    def start(self) -> None:
        """Work in the background for as long as this process lives."""
        self._worker.start()

    @operation(Act.CHANGE)
    def set_paused(self, paused: bool) -> None:
        """For every app on this library, after the file in hand."""
        self._library.settings.for_user("").set_or_remember(PAUSED, "yes" * paused or None)
        self._worker.wake()

    @operation(Act.VIEW)
    def count_waiting(self) -> int:
        """The clips that the models in use have still to analyse."""
        return self._library.analyses.count_waiting(self._models().key)

    @operation(Act.CHANGE, unblinded=True)
    def analyse(self, watch: Callable[[list[str]], Iterable[str]] = iter) -> list[str]:
        """Return once no clip is waiting, with a message for each of them that failed."""
        models, analyses = self._models(), self._library.analyses
        waiting = analyses.waiting(models.key)
        for clip_id in watch(waiting):
            analyse_waiting(self._library, clip_id, models)
        for clip_id in analyses.waiting(models.key):  # These were in other hands.
            analyse_waiting(self._library, clip_id, models, wait=True)
        failures = analyses.failures(models.key)
        return [failures[clip_id] for clip_id in waiting if clip_id in failures]
