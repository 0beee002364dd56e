"""What changed between two exams of one patient, in the zones that both assessed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from lungline.core.errors import LunglineError
from lungline.core.wording import counted

from .exam import Exam
from .exam_summary import aeration_scores, codes
from .findings import Finding, Scale
from .reading import Reading
from .sign_off import Change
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
        if one.patient != other.patient or not one.patient:
            raise LunglineError("Only exams of the same patient can be compared.")
        return cls(*sorted((one, other), key=lambda exam: exam.examined_at))

    @property
    def sentences(self) -> list[str]:
        """All that changed, or why nothing can be said."""
        changed = [f"{each.zone.code}: {each.text}." for each in self.zones if each.changes]
        same = [each.zone for each in self.zones if each.changes == ()]
        unchanged = f"No change in what both exams assessed: {codes(same)}." * bool(same)
        unsigned = "The earlier exam is not signed." * (self.earlier.signature is None)
        told = list(filter(None, [self.aeration, *changed, unchanged]))
        return [*(told or ["No zone was read in both exams."]), *filter(None, [unsigned])]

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
        way = "improved" if now < was else "worsened"
        change = f"unchanged at {now}" if now == was else f"{way}, {was} to {now}"
        return f"Lung score {change}, over the {zones} scored in both."

    @property
    def _reused(self) -> set[Zone]:
        """One recording read twice says nothing about how the patient has changed."""
        return {zone for _, zone in self.earlier.placed.items() & self.later.placed.items()}


def change_since_last(exam: Exam, history: Sequence[Exam]) -> Change | None:
    """Against the latest of the patient's read exams that was scanned before this one.

    A signed exam keeps what it said then, whatever has become of the others.
    """
    if exam.signature:
        return exam.signature.change
    earlier = [e for e in history if e.dated and e.readings and e.examined_at < exam.examined_at]
    if not (earlier and exam.dated):
        return None
    last = max(earlier, key=lambda each: each.examined_at)
    zones, sums = lung_scores([*earlier, exam])
    scores = [
        (each.when, (each.examined_at - sums[0][0].examined_at) / timedelta(days=1), score)
        for each, score in sums
    ]
    sentences = Comparison(last, exam).sentences
    return Change(last.id, last.when, sentences, [zone.code for zone in zones], scores)


def _change(finding: Finding, was: int, now: int) -> str:
    subject = finding.noun[0].upper() + finding.noun[1:]
    if finding == Finding.AERATION:
        return f"Lung score {'improved' if now < was else 'worsened'}, {was} to {now}"
    if finding.scale is not Scale.YES_NO:
        return f"{subject} from {finding.words(was).lower()} to {finding.words(now).lower()}"
    return f"{subject} {'now seen' if now else 'no longer seen'}"


def lung_scores(exams: Iterable[Exam]) -> tuple[list[Zone], list[tuple[Exam, int]]]:
    """The zones that every scored exam has scored, and each exam's sum over them, oldest first.

    Sums over different zones would show a change that is not there. So the latest exam decides
    the zones, and an earlier one that shares fewer than half of them is left out.
    """
    latest_first = sorted((e for e in exams if e.dated), key=lambda e: e.examined_at, reverse=True)
    scored = [(exam, own) for exam in latest_first if (own := aeration_scores(exam.readings))]
    zones = list(scored[0][1]) if scored else []
    kept: list[tuple[Exam, dict[Zone, int]]] = []
    for exam, own in scored:
        shared = [zone for zone in zones if zone in own]
        if 2 * len(shared) >= len(scored[0][1]):
            zones, kept = shared, [(exam, own), *kept]
    return zones, [(exam, sum(own[zone] for zone in zones)) for exam, own in kept]
