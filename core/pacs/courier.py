"""Delivers the reports that wait in the library's outbox, for as long as it takes."""

import json
import logging
import threading
import time
from contextlib import suppress
from dataclasses import asdict

from lungline.core.store.claims import ClaimedError, claim
from lungline.core.store.database import StoreError
from lungline.core.store.library import Library
from lungline.core.store.safekeeping.audit import Entry, audit_code

from .peers import Destination, Tls

_DESTINATION = "pacs.destination"
_LOOK_EVERY_S = 1
_FIRST_RETRY_S, _LONGEST_RETRY_S = 2, 120


class Courier:
    """A report keeps its UID from try to try, so a PACS that gets it twice holds it once."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._settings = library.settings.for_user("")

    @property
    def destination(self) -> Destination | None:
        if not (stored := self._settings.get(_DESTINATION)):
            return None
        fields = json.loads(stored)
        return Destination(**fields | {"tls": fields["tls"] and Tls(**fields["tls"])})

    @destination.setter
    def destination(self, to: Destination | None) -> None:
        self._settings.set(_DESTINATION, json.dumps(asdict(to)) if to else None)
        self._library.exchange.retry_now()

    def start(self) -> None:
        """In a thread of its own, so that a PACS that hangs holds up no analysis."""
        threading.Thread(target=self._watch, name="courier", daemon=True).start()

    def deliver(self) -> None:
        """Try the reports that are due, unless another process is at it."""
        exchange = self._library.exchange
        if not exchange.due(_LONGEST_RETRY_S) or not (to := self.destination):
            return
        from .sending import send  # pynetdicom is slow to import

        with suppress(ClaimedError), claim(self._library.files.claims / "outbox", wait=False):
            for due in exchange.due(_LONGEST_RETRY_S):
                for _, problem in send(exchange.content(due.id), to):
                    if problem:
                        wait_s = min(_FIRST_RETRY_S * 2**due.tries, _LONGEST_RETRY_S)
                        exchange.postpone(due.id, problem, wait_s)
                    else:
                        about = audit_code(due.exam_id), due.title, f"to {to}"
                        entry = Entry(via="dicom", act="send", operation="pacs.sent", about=about)
                        self._library.audit.record(entry)
                        exchange.mark_sent(due.id, str(to))

    def _watch(self) -> None:
        while True:
            time.sleep(_LOOK_EVERY_S)
            try:
                self.deliver()
            except Exception as error:
                if not isinstance(error, StoreError):  # The pages report that themselves.
                    logging.getLogger(__name__).exception("A report could not be sent")
                time.sleep(_LONGEST_RETRY_S / 4)
