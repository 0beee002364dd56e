"""The storage service and the watched folders, run together."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from lungline.core.errors import LunglineError
from lungline.core.store.intake.imports import ImportItem
from lungline.core.store.library import Library
from lungline.core.store.safekeeping.audit import SYSTEM, Entry, audit_code

from .arrivals import Arrivals
from .peers import Listener
from .watch import QUIET_S, WatchedFolder

_LOOK_EVERY_S = 0.5


def receive(
    library: Library,
    listener: Listener | None,
    folders: Sequence[Path],
    on_item: Callable[[ImportItem], object],
    tell: Callable[[str], object],
    stop: threading.Event,
) -> None:
    """Until told to `stop`. Stills that a killed service left in the inbox come in now."""
    arrivals = Arrivals(library)
    watched = [WatchedFolder(library, folder) for folder in (None, *folders)]

    def arrived(item: ImportItem | None, who: str, via: str) -> None:
        _record(library, item, who, via)
        if item:
            on_item(item)

    def keep(path: Path, instance_uid: str, sender: str) -> None:
        arrived(arrivals.receive(path, instance_uid), sender, "dicom")

    with ExitStack() as stack:
        service = None
        if listener:
            from .service import StorageService  # pynetdicom is slow to import

            spool = stack.enter_context(library.scratch.folder())
            service = StorageService(listener, spool, keep, tell)
            stack.enter_context(service.running())
        for folder in folders:
            tell(f"Watching {folder}")
        problems: dict[Path, str] = {}
        wait_s = 0.0
        while not stop.wait(wait_s):
            if service:
                service.sweep()
            began, count = time.monotonic(), 0
            for each in watched:
                try:
                    for item in each.look():
                        arrived(item, SYSTEM, "dicom" if each.is_inbox else "folder")
                        count += 1
                        if stop.is_set():
                            return
                    problems.pop(each.folder, None)
                except (LunglineError, OSError) as error:
                    if problems.get(each.folder) != str(error):
                        tell(str(error))
                    problems[each.folder] = str(error)
            # Listing a large share must not take all of the machine's time.
            wait_s = _LOOK_EVERY_S + (0 if count else min(4 * (time.monotonic() - began), 30))


def empty_inbox(library: Library) -> None:
    """Take in the stills that a killed service left, without waiting for it to start again."""
    inbox = WatchedFolder(library, None)
    # The first look starts the wait that shows whether more frames are coming.
    for wait_s in (0, QUIET_S):
        time.sleep(wait_s)
        for item in inbox.look():
            _record(library, item, SYSTEM, "dicom")


def _record(library: Library, item: ImportItem | None, who: str, via: str) -> None:
    if item is None or item.clip_id:
        about = (audit_code(item.clip_id) if item and item.clip_id else "a still",)
        entry = Entry(who=who, via=via, act="change", operation="pacs.received", about=about)
        library.audit.record(entry)
