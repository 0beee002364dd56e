"""Which readings make a clip's label. A disagreement is never settled by who came last."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from .reading import Reading, supported


class Settling(StrEnum):
    """How several readers' answers become one."""

    MAJORITY = "majority"
    ADJUDICATED = "adjudicated"


class Vote(NamedTuple):
    """One reader's current answer for one finding. None says that the clip is inadequate."""

    reader: str
    answer: int | None
    doubtful: bool = False
    ruling: bool = False


class Verdict(NamedTuple):
    """`answer` is None if the reference gives none. `split`: the readers disagree."""

    answer: int | None
    doubtful: bool
    split: bool

    @property
    def label(self) -> bool | None:
        """A yes/no finding's answer, if it can be relied on."""
        return None if self.answer is None or self.doubtful else bool(self.answer)


@dataclass(frozen=True)
class Reference:
    """One `reader` if there is one, and otherwise everyone's answers by the `rule`.

    The majority is more than half of those who answered. An adjudicated label is the ruling, or
    without one the answer on which all agree. With `blinded_only`, each reader's last blinded
    reading counts, and not what they changed after seeing the model.
    """

    rule: Settling = Settling.MAJORITY
    reader: str | None = None
    blinded_only: bool = False

    def __str__(self) -> str:
        rule = "the majority of readers" if self.rule is Settling.MAJORITY else "adjudication"
        return (self.reader or rule) + ", blinded readings only" * self.blinded_only

    def verdict(self, votes: Sequence[Vote]) -> Verdict:
        opinions = [vote for vote in votes if not vote.ruling]
        if self.reader:
            heard = [vote for vote in opinions if vote.reader == self.reader]
        elif self.rule is Settling.ADJUDICATED:
            heard = [vote for vote in votes if vote.ruling] or opinions
        else:
            heard = opinions
        # A doubtful answer is heard only where nobody is sure.
        sure = [vote for vote in heard if not vote.doubtful]
        counts = Counter(vote.answer for vote in sure or heard)
        enough = counts.total() // 2 + 1 if self.rule is Settling.MAJORITY else counts.total()
        answer = next((answer for answer, count in counts.items() if count >= enough), None)
        split = len({vote.answer for vote in opinions}) > 1
        return Verdict(answer, answer is not None and not sure, split)


def agreed(readings: Sequence[Reading]) -> tuple[Reading, list[str]]:
    """What several readings of a clip say together, and the findings that they leave in dispute."""
    if len(readings) == 1:
        return readings[0], []
    rulings = [reading for reading in readings if reading.ruling]
    verdicts = {
        key: Reference(Settling.ADJUDICATED).verdict(
            [
                Vote(r.reader, r.answers.get(key), key in r.doubtful, r.ruling)
                for r in readings
                if key in r.answers or r.inadequate
            ]
        )
        for reading in readings
        for key in reading.answers
    }
    inadequate = all(reading.inadequate for reading in rulings or readings)
    together = Reading(
        readings[0].clip_id,
        ", ".join(sorted({reading.reader for reading in readings})),
        supported({key: v.answer for key, v in verdicts.items() if v.answer is not None}),
        inadequate=inadequate,
        note=" ".join(f"{r.reader}: {r.note}" for r in readings if r.note),
        doubtful=frozenset(key for key, verdict in verdicts.items() if verdict.doubtful),
        read_at=max(reading.read_at for reading in readings),
    )
    return together, [key for key, v in verdicts.items() if v.answer is None and not inadequate]
