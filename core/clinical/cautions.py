"""What anyone who looks at a result must be told beside it."""

from enum import StrEnum
from typing import NamedTuple


class Mark(StrEnum):
    """A badge on a clip. Code goes by the member, never by its words."""

    SIMULATED = "Simulated"
    TRAINED_ON = "Training clip"
    STILL = "Judged as one frame"
    PARTIAL = "Only partly read"
    OVERRIDDEN = "View check overridden"
    OTHER_PATIENT = "Another patient's clip?"

    @property
    def tells_answer(self) -> bool:
        """Whether it betrays an earlier opinion: worth training on, or lung after all."""
        return self in (Mark.TRAINED_ON, Mark.OVERRIDDEN)


class Caution(NamedTuple):
    """A sentence about a whole report, and the mark that it explains, if any."""

    text: str
    mark: Mark | None = None

    @property
    def tells_answer(self) -> bool:
        return bool(self.mark and self.mark.tells_answer)
