"""Scanners and the PACS. Where reports go is decided only at the library's own machine."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from lungline.core.errors import LunglineError
from lungline.core.inference.assessment import Points
from lungline.core.pacs.courier import Courier
from lungline.core.pacs.peers import Destination, Listener
from lungline.core.store.exchange import Delivery
from lungline.core.store.imports import ImportItem
from lungline.core.workflows.exam_report import exam_report

from .access import Access, Act, operation

__all__ = ["Delivery", "ImportItem", "PacsAccess"]


class PacsAccess(Access):
    @operation(Act.CHANGE, local=True)
    def receive(
        self,
        listener: Listener | None,
        folders: Sequence[Path],
        on_item: Callable[[ImportItem], object],
        tell: Callable[[str], object],
        stop: threading.Event,
    ) -> None:
        """Take in what scanners send or export, until told to `stop`."""
        from lungline.core.pacs.reception import receive

        receive(self._library, listener, folders, on_item, tell, stop)

    @operation(Act.SEND, local=True)
    def send_files(self, paths: Sequence[Path], to: Destination) -> dict[Path, str | None]:
        """Send them now. Each has what went wrong, or None."""
        from lungline.core.pacs.sending import send  # pynetdicom is slow to import

        return dict(send({path: path for path in paths}, to))

    @operation(Act.VIEW)
    def destination(self) -> Destination | None:
        return Courier(self._library).destination

    @operation(Act.CHANGE, local=True)
    def set_destination(self, to: Destination | None) -> None:
        """The reports that wait go to the new one. With none, they stay."""
        if to and to.tls:
            to.tls.context(as_server=False)
        Courier(self._library).destination = to

    @operation(Act.SEND)
    def send_exam(self, exam_id: str, points: Points, seen: Sequence[Delivery] = ()) -> None:
        """Queue its reports as they stand now, unless some were queued since those `seen`."""
        from lungline.core.reports.exam.formats import ReportFormat  # slow to import

        library = self._library
        if not Courier(library).destination:
            raise LunglineError("No PACS has been set. See `lungline pacs --help`.")
        report = exam_report(library, library.exams.get(exam_id), self._models(), points)
        files = {"PDF": ReportFormat.DICOM.render(report)}
        library.exchange.queue(exam_id, "", files, max((d.id for d in seen), default=0))

    @operation(Act.VIEW, unblinded=True)
    def deliveries(self, exam_id: str | None = None) -> list[Delivery]:
        """An exam's latest, or else all that wait."""
        exchange = self._library.exchange
        return exchange.of_exam(exam_id) if exam_id else exchange.waiting()

    @operation(Act.CHANGE)
    def retry(self) -> None:
        """Try the waiting reports now, and return when that is done or is in other hands."""
        self._library.exchange.retry_now()
        Courier(self._library).deliver()

    @operation(Act.CHANGE)
    def cancel(self, exam_id: str) -> None:
        self._library.exchange.withdraw(exam_id)
