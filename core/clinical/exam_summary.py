"""What an exam adds up to. Only confirmed zones count, and a missing zone is never clear."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from lungline.core.wording import counted

from .exam import Exam, Sign
from .findings import Finding
from .reading import Reading
from .zones import Protocol, Side, Zone

Readings = Mapping[Zone, Reading]

POSITIVE_ZONES_A_SIDE = 2
_WORST_SCORE = len(Finding.AERATION.levels) - 1
CLINICIAN_SCOPE = (
    "Only confirmed zones count, and a zone that was not assessed is not taken as clear."
)


@dataclass(frozen=True)
class Tally:
    """One sign on one side. Every zone of that side is in exactly one of the three."""

    present: tuple[Zone, ...]
    absent: tuple[Zone, ...]
    unknown: tuple[Zone, ...]

    def found(self, sign: Sign) -> str:
        seen, unseen = (
            ("Absent", "Present") if sign is Sign.ABSENT_SLIDING else ("Seen", "Not seen")
        )
        if self.present:
            return f"{seen} in {codes(self.present)}"
        return f"{unseen} in {codes(self.absent)}" if self.absent else "Not assessed"

    @property
    def gap(self) -> str:
        """The zones that `found` says nothing about."""
        is_partial = self.unknown and (self.present or self.absent)
        return f"Not assessed: {codes(self.unknown)}" if is_partial else ""


@dataclass(frozen=True)
class AerationTotal:
    """The sum over the scored zones. It is the exam's score only when no zone is `unscored`."""

    subtotal: int
    unscored: tuple[Zone, ...]

    @property
    def total(self) -> int | None:
        return None if self.unscored else self.subtotal

    @property
    def at_most(self) -> int:
        return self.subtotal + _WORST_SCORE * len(self.unscored)


@dataclass(frozen=True)
class Conclusion:
    """A protocol's own result, in words. `positive` belongs to the 8-zone scan alone."""

    headline: str
    detail: str
    positive: bool | None = None


def codes(zones: Iterable[Zone]) -> str:
    return ", ".join(zone.code for zone in zones)


def tally(protocol: Protocol, readings: Readings, side: Side, sign: Sign) -> Tally:
    shown = {
        z: sign.shown_in(readings[z]) if z in readings else None for z in protocol.zones_on(side)
    }
    present, absent, unknown = (
        tuple(zone for zone in shown if shown[zone] is answer) for answer in (True, False, None)
    )
    return Tally(present, absent, unknown)


def eight_zone_positive(protocol: Protocol, readings: Readings) -> bool | None:
    """Whether each side has two positive zones. None for other protocols, or if it is still open.

    It is False only when one side would fall short even if all its missing zones were positive.
    """
    if protocol is not Protocol.EIGHT:
        return None
    sides = [tally(protocol, readings, side, Sign.POSITIVE_ZONE) for side in Side]
    if all(len(side.present) >= POSITIVE_ZONES_A_SIDE for side in sides):
        return True
    if any(len(side.present + side.unknown) < POSITIVE_ZONES_A_SIDE for side in sides):
        return False
    return None


def aeration_total(protocol: Protocol, readings: Readings) -> AerationTotal | None:
    """The 12-zone exam's score, from 0 to 36. No other protocol has a total."""
    if protocol is not Protocol.TWELVE:
        return None
    scores = aeration_scores(readings)
    return AerationTotal(sum(scores.values()), tuple(z for z in protocol.zones if z not in scores))


def aeration_scores(readings: Readings) -> dict[Zone, int]:
    scores = {zone: reading.answers.get(Finding.AERATION) for zone, reading in readings.items()}
    return {zone: score for zone, score in scores.items() if score is not None}


def conclusion(exam: Exam) -> Conclusion:
    sides = {side: tally(exam.protocol, exam.readings, side, Sign.POSITIVE_ZONE) for side in Side}
    counts = "; ".join(_positive_zones(side, found) for side, found in sides.items())
    if aeration := aeration_total(exam.protocol, exam.readings):
        return _twelve_zones(aeration, f"Positive zones: {counts}.")
    if exam.protocol is Protocol.BLUE:
        confirmed = f"{len(exam.readings)} of {len(exam.protocol.zones)} BLUE points confirmed"
        return Conclusion(confirmed, f"Positive points: {counts}.")
    positive = eight_zone_positive(exam.protocol, exam.readings)
    headline = {
        True: "B-line pattern on both sides",
        False: "Criterion for a B-line pattern on both sides not met",
        None: "8-zone scan incomplete",
    }[positive]
    detail = f"Positive zones: {counts}. The criterion is at least two on each side."
    if positive is False and any(found.unknown for found in sides.values()):
        detail += " The missing zones could not change that."
    return Conclusion(headline, detail, positive)


def coverage(exam: Exam) -> str:
    """How much of the exam has been done, naming every zone that has not."""
    zones = exam.protocol.zones
    gaps = {
        "Not confirmed": exam.unconfirmed,
        "No clip": exam.empty,
        "Readers disagree": exam.disputed,
        "Inadequate": {zone for zone, reading in exam.readings.items() if reading.inadequate},
    }
    named = [f"{why}: {codes(z for z in zones if z in gap)}." for why, gap in gaps.items() if gap]
    return " ".join([f"{len(exam.readings)} of {len(zones)} zones confirmed.", *named])


def scope(exam: Exam) -> str:
    """Names the findings that no zone was read for, lest silence be taken for "no"."""
    assessed = {key for reading in exam.readings.values() for key in reading.answers}
    missing = [f.noun for f in Finding.all() if not f.detail_of and f not in assessed]
    return f"Not assessed in any zone: {', '.join(missing)}." * bool(missing)


def _positive_zones(side: Side, found: Tally) -> str:
    if not (found.present or found.absent):
        return f"{side} not assessed"
    gap = f" ({len(found.unknown)} not assessed)" if found.unknown else ""
    return f"{side} {len(found.present)} of {len(found.present + found.absent)}{gap}"


def _twelve_zones(aeration: AerationTotal, counts: str) -> Conclusion:
    zones = len(Protocol.TWELVE.zones)
    if aeration.total is not None:
        return Conclusion(f"Lung score {aeration.total} of {_WORST_SCORE * zones}", counts)
    scored = zones - len(aeration.unscored)
    if not scored:
        return Conclusion("Lung score not given", counts)
    return Conclusion(
        "Lung score incomplete",
        f"The sum over {counted(scored, 'scored zone')} is {aeration.subtotal}, so the total lies "
        f"between {aeration.subtotal} and {aeration.at_most}. {counts}",
    )
