"""Stop one file that crashes a decoder from crashing the app again at every restart."""

from collections.abc import Iterator
from contextlib import contextmanager

from lungline.core.errors import LunglineError

from .database import Database

# One interruption is most likely just the user closing the app.
_MOST_ATTEMPTS = 2


@contextmanager
def attempt(database: Database, task: str, name: str, clip_id: str | None = None) -> Iterator[None]:
    """Count the times that `task` began and never ended; refuse it after too many."""
    with database.write() as db:
        (attempts,) = db.execute(
            "INSERT INTO attempts VALUES (?, ?, 1)"
            " ON CONFLICT DO UPDATE SET unfinished = unfinished + 1 RETURNING unfinished",
            (task, clip_id),
        ).fetchone()
    ended = "DELETE FROM attempts WHERE task = ?"
    try:
        if attempts > _MOST_ATTEMPTS:
            raise LunglineError(f"{name}: Lungline stopped twice while reading it, so left it out.")
        yield
    except LunglineError:
        database.execute(ended, (task,))
        raise
    database.execute(ended, (task,))
