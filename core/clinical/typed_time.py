"""Dates and times as people type them."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import product

from lungline.core.errors import LunglineError

# 02/01/2027 is two different days to two different people, so the month's place must be plain.
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", "T%H:%M", " %I:%M %p")


def typed_time(text: str) -> datetime | None:
    """None if nothing was typed. A day with no time is that day's start."""
    typed = " ".join(text.replace(",", " ").split())
    for day, time in product(_DAYS, _TIMES) if typed else ():
        with suppress(ValueError):
            when = datetime.strptime(typed, day + time)
            if not datetime(1900, 1, 1) <= when <= datetime.now() + timedelta(days=1):
                raise LunglineError(f"“{typed}” is in the future, or too long ago.")
            return when
    if typed:
        raise LunglineError(
            f"Write “{typed[:40]}” as 2027-01-02 or 2 Jan 2027, with 14:30 if known."
        )
    return None
