"""What goes wrong with a file."""

from lungline.core.errors import LunglineError


class MediaError(LunglineError):
    """A file cannot be read or written. The message names the file and the cause."""


class UnreadableError(Exception):
    """A reader's cause alone; `open_clip` adds the name that the user knows the file by."""
