"""A whole-chest exam: a clip for each zone, and what a clinician confirmed there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from lungline.core.errors import LunglineError

from .findings import Finding
from .zones import Protocol, Zone

POSITIVE_ZONE_LINES = 3
ZONE_RULE = "A zone is positive with at least three B-lines in one rib space in one frame."
AERATION = {
    0: "A-lines, or fewer than three B-lines",
    1: "three or more separate B-lines",
    2: "confluent B-lines",
    3: "tissue-like consolidation",
}
LONGEST_NAME, LONGEST_NOTE = 120, 1000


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

    @property
    def label(self) -> str:
        return {BLines.NONE: "None", BLines.FEW: "1 or 2", BLines.MANY: "3 or more"}[self]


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


@dataclass(frozen=True)
class ZoneReading:
    """A clinician's confirmed findings in one zone. None means "not assessed", never "no"."""

    reader: str
    b_lines: BLines | None = None
    consolidation: bool | None = None
    effusion: bool | None = None
    sliding: bool | None = None
    aeration: int | None = None
    inadequate: bool = False
    note: str = ""
    confirmed_at: datetime = field(default_factory=lambda: datetime.now(UTC), compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "reader", _name(self.reader, "Enter your name to confirm a zone."))
        object.__setattr__(self, "note", _note(self.note))
        if self.aeration is not None and self.aeration not in AERATION:
            raise LunglineError(f"The aeration score runs from 0 to 3, not {self.aeration}.")
        said = (self.b_lines, self.consolidation, self.effusion, self.sliding, self.aeration)
        has_findings = any(value is not None for value in said)
        if self.inadequate and has_findings:
            raise LunglineError("An inadequate clip cannot also have findings.")
        if not (self.inadequate or has_findings):
            raise LunglineError("Choose at least one finding, or mark the clip as inadequate.")

    def shows(self, sign: Sign) -> bool | None:
        is_counted = self.b_lines is not None
        return {
            Sign.POSITIVE_ZONE: self.b_lines is BLines.MANY if is_counted else None,
            Sign.ANY_B_LINES: self.b_lines is not BLines.NONE if is_counted else None,
            Sign.CONSOLIDATION: self.consolidation,
            Sign.EFFUSION: self.effusion,
            Sign.ABSENT_SLIDING: None if self.sliding is None else not self.sliding,
        }[sign]

    @property
    def answers(self) -> dict[Finding, int]:
        answers = {
            Finding.B_LINES: self.shows(Sign.ANY_B_LINES),
            Finding.B_LINE_COUNT: list(BLines).index(self.b_lines) if self.b_lines else None,
            Finding.CONSOLIDATION: self.consolidation,
        }
        return {finding: answer for finding, answer in answers.items() if answer is not None}

    @property
    def summary(self) -> str:
        """Only what was assessed: "3 or more B-lines, no consolidation, sliding present"."""
        if self.inadequate:
            return "Inadequate clip"
        count = "no" if self.b_lines is BLines.NONE else self.b_lines and self.b_lines.label
        parts = [
            (self.b_lines, f"{count} B-lines"),
            (self.consolidation, "consolidation" if self.consolidation else "no consolidation"),
            (self.effusion, "effusion" if self.effusion else "no effusion"),
            (self.sliding, "sliding present" if self.sliding else "sliding absent"),
            (self.aeration, f"aeration score {self.aeration}"),
        ]
        text = ", ".join(words for value, words in parts if value is not None)
        return text[0].upper() + text[1:]

    @property
    def caution(self) -> str | None:
        """A score that contradicts the findings. Scoring schemes vary, so it is not refused."""
        many = self.shows(Sign.POSITIVE_ZONE)
        contradicts = {
            0: many or self.consolidation,
            1: many is False and not self.consolidation,
            2: many is False and not self.consolidation,
            3: self.consolidation is False,
        }
        if self.aeration is None or not contradicts[self.aeration]:
            return None
        return (
            f"A score of {self.aeration} stands for {AERATION[self.aeration]}, "
            "which does not match this zone's findings."
        )


@dataclass(frozen=True)
class Exam:
    """`clips` holds each zone's clip id, and `readings` the zones that have been confirmed.

    `examined_at` is the time on the clock at the bedside, with no time zone.
    """

    id: str
    patient: str
    protocol: Protocol
    examined_at: datetime
    note: str = ""
    clips: Mapping[Zone, str] = field(default_factory=dict)
    readings: Mapping[Zone, ZoneReading] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "patient", _name(self.patient, "An exam needs a patient."))
        object.__setattr__(self, "note", _note(self.note))
        if not set(self.readings) <= set(self.clips) <= set(self.protocol.zones):
            raise ValueError("a reading needs a clip, and a clip needs a zone of the protocol")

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
        return set(self.clips) - set(self.readings)


def _name(text: str, if_empty: str) -> str:
    name = " ".join(text.split())
    if not name:
        raise LunglineError(if_empty)
    if len(name) > LONGEST_NAME:
        raise LunglineError(f"A name may have at most {LONGEST_NAME} characters.")
    return name


def _note(text: str) -> str:
    if len(text) > LONGEST_NOTE:
        raise LunglineError(f"A note may have at most {LONGEST_NOTE:,} characters.")
    return text.strip()
