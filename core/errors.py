"""The one kind of error that is shown to users."""


class LunglineError(Exception):
    """Something the user can put right; the message names the cause."""


class ConflictError(LunglineError):
    """A change was refused, because what it was based on has changed since it was looked at."""
