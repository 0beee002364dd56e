"""What a person is here for. The library's door decides what each role may do."""

from enum import StrEnum, auto


class Role(StrEnum):
    """From the most trusted to the least."""

    ADMINISTRATOR = auto()
    CLINICIAN = auto()
    RESEARCHER = auto()
    LEARNER = auto()

    @property
    def sees_names(self) -> bool:
        return self in (Role.ADMINISTRATOR, Role.CLINICIAN)
