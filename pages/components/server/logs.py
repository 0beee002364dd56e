"""Keeps names out of the log.

An error's message often quotes a file name or a DICOM field, and so a patient. Its type and
its stack say where to look without saying who.
"""

import logging
import traceback
from typing import Any


class NamelessRecord(logging.LogRecord):
    """A log record that keeps an exception's type and stack and leaves out its message."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.exc_info and self.exc_info[1] is not None:
            self.exc_text = _without_messages(self.exc_info[1])
            self.exc_info = None


def keep_names_out_of_logs() -> None:
    logging.setLogRecordFactory(NamelessRecord)


def _without_messages(error: BaseException) -> str:
    chain = [error]
    while (cause := chain[0].__cause__) is not None and cause not in chain:
        chain.insert(0, cause)
    return "\n\nwhich led to:\n".join(
        "Traceback (most recent call last):\n"
        + "".join(traceback.format_tb(link.__traceback__))
        + f"{type(link).__name__} (message withheld)"
        for link in chain
    )
