"""A whole-chest exam: a clip for each zone, and what clinicians confirmed there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from .findings import AERATION_MEANINGS, Finding
from .reading import Reading
from .reference import agreed
from .zones import Protocol, Zone

POSITIVE_ZONE_LINES = 3
ZONE_RULE = "A zone is positive with at least three B-lines in one rib space in one frame."


class BLines(StrEnum):
    """The most B-lines in one rib space in one frame."""

    NONE = "none"
    FEW = "one_or_two"
    MANY = "three_or_more"

    @classmethod
    def from_count(cls, lines: int, *, confluent: bool = False) -> "BLines":
        """The zone rule. Lines that have merged into a band cannot be counted, and are many."""
        if confluent or lines >= POSITIVE_ZONE_LINES:
            return cls.MANY
        return cls.FEW if lines else cls.NONE

    @classmethod
    def of(cls, reading: Reading) -> "BLines | None":
        level = reading.answers.get(Finding.B_LINE_COUNT)
        return None if level is None else list(cls)[level]

    @property
    def label(self) -> str:
        return Finding.B_LINE_COUNT.words(list(BLines).index(self))


class Sign(StrEnum):
    """What a summary lists, zone by zone."""

    POSITIVE_ZONE = "positive_zone"
    ANY_B_LINES = "any_b_lines"
    CONSOLIDATION = "consolidation"
    EFFUSION = "effusion"
    ABSENT_SLIDING = "absent_sliding"

    @property
    def label(self) -> str:
        return {
            Sign.POSITIVE_ZONE: "3 or more B-lines",
            Sign.ANY_B_LINES: "Any B-lines",
        }.get(self, self.replace("_", " ").capitalize())

    def shown_in(self, reading: Reading) -> bool | None:
        finding, showing = {
            Sign.POSITIVE_ZONE: (Finding.B_LINE_COUNT, 2),
            Sign.ANY_B_LINES: (Finding.B_LINES, True),
            Sign.CONSOLIDATION: (Finding.CONSOLIDATION, True),
            Sign.EFFUSION: (Finding.EFFUSION, True),
            Sign.ABSENT_SLIDING: (Finding.SLIDING, False),
        }[self]
        return reading.answers[finding] == showing if finding in reading.answers else None


def score_caution(reading: Reading) -> str | None:
    """A score that contradicts the findings. Scoring schemes vary, so it is not refused."""
    many, solid = Sign.POSITIVE_ZONE.shown_in(reading), Sign.CONSOLIDATION.shown_in(reading)
    neither = many is False and not solid
    score = reading.answers.get(Finding.AERATION)
    if score is None or not (many or solid, neither, neither, solid is False)[score]:
        return None
    return (
        f"A score of {score} stands for {AERATION_MEANINGS[score]}, "
        "which does not match the other findings."
    )


@dataclass(frozen=True)
class Exam:
    """`clips` holds each zone's clip id, and `confirmations` each reader's reading of that clip.

    `patient` is the label of a patient's record. `examined_at` is the time on the clock at the
    bedside, with no time zone.
    """

    id: str
    patient: str
    protocol: Protocol
    examined_at: datetime
    note: str = ""
    clips: Mapping[Zone, str] = field(default_factory=dict)
    confirmations: Mapping[Zone, Sequence[Reading]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not set(self.confirmations) <= set(self.clips) <= set(self.protocol.zones):
            raise ValueError("a reading needs a clip, and a clip needs a zone of the protocol")

    @cached_property
    def readings(self) -> dict[Zone, Reading]:
        """What stands in each confirmed zone. A finding in dispute counts as not assessed."""
        return {zone: agreed(own)[0] for zone, own in self.confirmations.items()}

    @cached_property
    def disputed(self) -> set[Zone]:
        return {zone for zone, own in self.confirmations.items() if agreed(own)[1]}

    def caution(self, zone: Zone) -> str | None:
        """Why a confirmed zone needs a second look."""
        if zone not in self.disputed:
            return score_caution(self.readings[zone])
        views = " ".join(f"{own.reader}: {own.summary}." for own in self.confirmations[zone])
        return f"The readers disagree, and what they dispute counts as not assessed. {views}"

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def when(self) -> str:
        return f"{self.examined_at.day} {self.examined_at:%b %Y, %H:%M}"

    @property
    def title(self) -> str:
        # Without the weekday, the day's number would join a right-to-left name.
        return f"{self.patient} · {self.examined_at:%a} {self.when} · {self.protocol.label}"

    def next_zone(self, after: Zone | None, wanted: set[Zone]) -> Zone | None:
        """The first of `wanted` that follows `after`, going round the chest once."""
        zones = self.protocol.zones
        start = zones.index(after) + 1 if after else 0
        return next((zone for zone in zones[start:] + zones[:start] if zone in wanted), None)

    @property
    def empty(self) -> set[Zone]:
        return set(self.protocol.zones) - set(self.clips)

    @property
    def unconfirmed(self) -> set[Zone]:
        """The zones that have a clip and wait for a clinician."""
        return set(self.clips) - set(self.confirmations)
