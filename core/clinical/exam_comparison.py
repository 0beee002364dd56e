"""What changed between two exams of one patient, in the zones that both assessed."""

from dataclasses import dataclass

from lungline.core.errors import LunglineError
from lungline.core.wording import counted

from .exam import Exam, Sign, ZoneReading
from .exam_summary import aeration_scores
from .zones import Side, Site, Zone

# B-lines are compared by their count instead.
_SIGNS = (Sign.CONSOLIDATION, Sign.EFFUSION, Sign.ABSENT_SLIDING)


@dataclass(frozen=True)
class ZoneChange:
    zone: Zone
    before: ZoneReading | None
    after: ZoneReading | None
    same_clip: bool

    @property
    def changes(self) -> tuple[str, ...] | None:
        """Each difference in words, or None when there are not two looks to compare."""
        old, new = self.before, self.after
        if old is None or new is None or self.same_clip:
            return None
        compared: list[tuple[object, object, str]] = []
        if old.b_lines and new.b_lines:
            words = f"B-lines from {old.b_lines.label} to {new.b_lines.label}".replace("No", "no")
            compared.append((old.b_lines, new.b_lines, words))
        for sign in _SIGNS:
            words = f"{sign.label} {'is new' if new.shows(sign) else 'no longer seen'}"
            compared.append((old.shows(sign), new.shows(sign), words))
        words = f"Aeration from {old.aeration} to {new.aeration}"
        compared.append((old.aeration, new.aeration, words))
        known = [row for row in compared if None not in row]
        return tuple(words for was, now, words in known if was != now) if known else None

    @property
    def text(self) -> str:
        if self.same_clip:
            return "Cannot be compared: both exams hold the same clip"
        if self.changes is None:
            return "Cannot be compared"
        return "; ".join(self.changes) or "No change in what both assessed"


@dataclass(frozen=True)
class Comparison:
    earlier: Exam
    later: Exam

    @classmethod
    def of(cls, one: Exam, other: Exam) -> "Comparison":
        if one.patient != other.patient:
            raise LunglineError("Only exams of the same patient can be compared.")
        return cls(*sorted((one, other), key=lambda exam: exam.examined_at))

    @property
    def zones(self) -> list[ZoneChange]:
        """The zones that both protocols have. BLUE points match no zone of the others."""
        shared = set(self.earlier.protocol.zones) & set(self.later.protocol.zones)
        before, after = self.earlier.readings, self.later.readings
        return [
            ZoneChange(zone, before.get(zone), after.get(zone), zone in self._reused)
            for zone in (Zone(side, site) for side in Side for site in Site)
            if zone in shared
        ]

    @property
    def aeration(self) -> str | None:
        """The change in score over the same zones, so that a missing one is no improvement."""
        before, after = (aeration_scores(exam.readings) for exam in (self.earlier, self.later))
        both = (before.keys() & after.keys()) - self._reused
        if not both:
            return None
        was, now = (sum(scores[zone] for zone in both) for scores in (before, after))
        zones = counted(len(both), "zone")
        return f"Aeration over the {zones} scored in both: from {was} to {now} ({now - was:+})."

    @property
    def _reused(self) -> set[Zone]:
        """One recording read twice says nothing about how the patient has changed."""
        return {zone for zone, _ in self.earlier.clips.items() & self.later.clips.items()}
