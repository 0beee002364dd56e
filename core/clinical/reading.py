"""One person's answers on one clip."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from typing import Any

from lungline.core.errors import LunglineError

from .findings import Finding, Scale

LONGEST_NOTE = 2000

# By finding, or by its key: False or True, a level's index, or a count.
Answers = Mapping[Any, int]


@dataclass(frozen=True)
class Reading:
    """A finding that `answers` lacks was not assessed, which never means that it is absent.

    >>> Reading(clip.id, "Ada", {"grade": 0, "effusion": False}).summary
    'B-lines (1 or 2, mild), no effusion'

    Attributes:
        doubtful: The findings whose answers the reader does not want relied on.
        blinded: None for a label from a table, where nobody recorded it.
        ruling: It settles a disagreement, and leaves its author's own reading as it was.
        confirms: It stands for the clip in any exam. A label from a table does not.
        id: Its number in the library, which the next reading gives as what it was based on.
    """

    clip_id: str
    reader: str
    answers: Answers = field(default_factory=dict)
    _: KW_ONLY
    inadequate: bool = False
    note: str = ""
    doubtful: frozenset[str] = frozenset()
    blinded: bool | None = None
    ruling: bool = False
    confirms: bool = True
    read_at: datetime = field(
        default_factory=lambda: datetime.now(UTC).replace(microsecond=0), compare=False
    )
    id: int | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not self.reader.strip():
            raise LunglineError("A reading needs the reader's name.")
        if self.inadequate and self.answers:
            raise LunglineError("An inadequate clip cannot also have findings.")
        answers = completed(self.answers)
        doubtful = frozenset(map(str, self.doubtful)).intersection(answers)
        note = unicodedata.normalize("NFC", self.note.strip())
        vars(self).update(answers=answers, doubtful=doubtful, note=note)

    @property
    def is_blank(self) -> bool:
        """It says nothing of the clip, and so withdraws what its reader said before."""
        return not (self.answers or self.inadequate)

    def says_the_same(self, other: "Reading") -> bool:
        parts = ("answers", "inadequate", "note", "doubtful")
        return all(getattr(self, part) == getattr(other, part) for part in parts)

    @property
    def summary(self) -> str:
        """Only what was assessed."""
        if self.inadequate:
            return "Inadequate clip"
        return describe(self.answers, self.doubtful) or "Nothing assessed"


def describe(answers: Answers, doubtful: frozenset[str] = frozenset()) -> str:
    parts = []
    for finding in Finding.all():
        if finding in answers and not finding.detail_of:
            details = [
                detail.words(answers[detail]).lower()
                for detail in finding.details
                if detail in answers and (finding, 1) in implied(detail, answers[detail])
            ]
            aside = ", ".join(details + ["doubtful"] * (finding in doubtful))
            parts.append(_phrase(finding, answers[finding]) + f" ({aside})" * bool(aside))
    text = ", ".join(parts)
    return text[:1].upper() + text[1:]


def worst_of(readings: Sequence[Reading]) -> Reading:
    """Several clips of one zone as one reading: what any of them shows, the zone shows."""
    if len(readings) == 1:
        return readings[0]
    answers = {}
    for finding in Finding.all():
        if given := [each.answers[finding] for each in readings if finding in each.answers]:
            answers[finding] = max(given, key=lambda answer: abs(answer - finding.clear))
    sure = {
        f for r in readings for f in r.answers.keys() - r.doubtful if r.answers[f] == answers.get(f)
    }
    return Reading(
        readings[0].clip_id,
        ", ".join(dict.fromkeys(each.reader for each in readings)),
        supported(answers),
        inadequate=all(each.inadequate for each in readings),
        note=" ".join(filter(None, (each.note for each in readings))),
        doubtful=frozenset(answers.keys() - sure),
        read_at=max(each.read_at for each in readings),
    )


def implied(finding: Finding, answer: int) -> list[tuple[str, int]]:
    """What follows directly from one answer. A detail says that what it describes is there."""
    follows = {other: theirs for own, other, theirs in finding.implies if own == answer}
    if finding.detail_of and (answer or finding.scale is not Scale.YES_NO):
        follows.setdefault(finding.detail_of, 1)
    return list(follows.items())


def completed(answers: Answers) -> dict[str, int]:
    """The answers and all that follows from them. A finding that is not declared is kept as is."""
    whole: dict[str, int] = {}
    for key, answer in answers.items():
        for other, theirs in consequences(key, answer):
            if whole.setdefault(other, theirs) != theirs:
                raise LunglineError(f"The answers contradict each other on {other}.")
    return whole


def updated(earlier: Answers, given: Answers) -> dict[str, int]:
    """The `given` answers, with those of the earlier ones that they do not contradict."""
    new = completed(given)
    kept = {
        key: answer
        for key, answer in earlier.items()
        if all(new.get(other, theirs) == theirs for other, theirs in consequences(key, answer))
    }
    return kept | new


def supported(answers: Answers) -> dict[str, int]:
    """Without any answer that would say more than the rest do, as a grade does without B-lines."""
    return {
        key: answer
        for key, answer in answers.items()
        if all(answers.get(other) == theirs for other, theirs in consequences(key, answer))
    }


def consequences(key: str, answer: int) -> Iterator[tuple[str, int]]:
    """The answer itself, and everything that follows from it."""
    declared = {finding.key: finding for finding in Finding.all()}
    found = [(str(key), int(answer))]
    for key, answer in found:
        if finding := declared.get(key):
            if not finding.allows(answer):
                raise LunglineError(f"{answer} is not an answer for {finding.noun}.")
            found += [pair for pair in implied(finding, answer) if pair not in found]
        yield key, bool(answer) if finding and finding.scale is Scale.YES_NO else answer


def _phrase(finding: Finding, answer: int) -> str:
    words = finding.words(answer)
    if finding.scale is not Scale.YES_NO:
        return f"{finding.noun} {words.lower()}"
    return finding.noun if words == finding.label else words[0].lower() + words[1:]
