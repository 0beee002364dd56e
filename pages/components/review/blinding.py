"""What the Exam page still decides for itself."""

from collections.abc import Iterable

from lungline.core.clinical.cautions import Mark
from lungline.core.workflows.door.actor import code_name
from lungline.pages.components.common.reader import blinding_toggle
from lungline.pages.components.common.resources import door

__all__ = ["blinding_toggle", "code_name", "harmless", "is_blinded"]


def is_blinded() -> bool:
    return door().me.blinded


def harmless(marks: Iterable[Mark]) -> list[Mark]:
    return [mark for mark in marks if not mark.tells_answer]
