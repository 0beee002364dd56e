"""What changed between two exams of one patient, in the zones that both assessed."""

from dataclasses import dataclass

from lungline.core.errors import LunglineError
from lungline.core.wording import counted

from .exam import Exam
from .exam_summary import aeration_scores
from .findings import Finding, Scale
from .reading import Reading
from .zones import Side, Site, Zone


@dataclass(frozen=True)
class ZoneChange:
    zone: Zone
    before: Reading | None
    after: Reading | None
    same_clip: bool

    @property
    def changes(self) -> tuple[str, ...] | None:
        """Each difference in words, or None when there are not two looks to compare."""
        old, new = self.before, self.after
        if old is None or new is None or self.same_clip:
            return None
        both = [f for f in Finding.all() if f in old.answers and f in new.answers]
        changed = [f for f in both if old.answers[f] != new.answers[f]]
        # A count that goes from none to three says more than that B-lines are new.
        described = {f.detail_of for f in changed if f.scale is not Scale.YES_NO}
        told = [_change(f, old.answers[f], new.answers[f]) for f in changed if f not in described]
        return tuple(told) if both else None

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


def _change(finding: Finding, was: int, now: int) -> str:
    subject = finding.noun[0].upper() + finding.noun[1:]
    if finding.scale is not Scale.YES_NO:
        return f"{subject} from {finding.words(was).lower()} to {finding.words(now).lower()}"
    return f"{subject} {'now seen' if now else 'no longer seen'}"
