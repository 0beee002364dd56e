"""An operator's readings against a supervisor's, for one exam and over many."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .exam import Exam
from .findings import Finding
from .names import name_words
from .reading import Reading
from .reference import agreed


@dataclass(frozen=True)
class Pair:
    """One clip as its exam's readers and as the supervisor read it. None: not read."""

    label: str
    operator: Reading | None
    supervisor: Reading | None

    @property
    def compared(self) -> dict[Finding, bool]:
        """Whether they agree, for each finding that both assessed. Details are not counted twice,
        but a different count of B-lines is a disagreement."""
        if not (self.operator and self.supervisor):
            return {}
        ours, theirs = self.operator.answers, self.supervisor.answers
        return {
            finding: all(
                ours[f] == theirs[f]
                for f in (finding, *finding.details)
                if f in ours and f in theirs
            )
            for finding in Finding.all()
            if not finding.detail_of and finding in ours and finding in theirs
        }


@dataclass(frozen=True)
class OperatorRecord:
    """`agreed` of the `compared` answers were the same as a supervisor's."""

    operator: str
    exams: int
    signed: int
    over_read: int
    grades: Sequence[int]
    agreed: int
    compared: int


def pairs(exam: Exam, supervisor: str, own: Mapping[str, Reading]) -> list[Pair]:
    """`own` holds the supervisor's readings by clip."""
    supervisors = {supervisor, *(each.reader for each in exam.over_reads)}

    def pair(clip_id: str) -> Pair:
        said = exam.confirmations.get(clip_id, ())
        theirs = [each for each in said if each.reader not in supervisors and not each.ruling]
        mine = own.get(clip_id)
        return Pair(
            exam.label(clip_id),
            agreed(theirs)[0] if theirs else None,
            mine if mine and not mine.is_blank else None,
        )

    return list(map(pair, exam.placed))


def operator_records(
    counts: Iterable[tuple[str, int, int]],
    over_read: Iterable[Exam],
    readings: Mapping[str, Mapping[str, Reading]],
) -> list[OperatorRecord]:
    """`counts` gives each operator's exams and signed exams, and `readings` each supervisor's."""
    by_operator, spellings = defaultdict(list), defaultdict(list)
    for exam in over_read:
        by_operator[name_words(exam.scanned_by)].append(exam)
    for count in counts:
        spellings[name_words(count[0])].append(count)
    records = []
    for key, own in spellings.items():
        verdicts = [(exam, each) for exam in by_operator[key] for each in exam.over_reads]
        same = [
            agrees
            for exam, each in verdicts
            for pair in pairs(exam, each.reader, readings[each.reader])
            for agrees in pair.compared.values()
        ]
        names, exams, signed = zip(*own, strict=True)
        grades = [each.grade for _, each in verdicts]
        totals = (sum(exams), sum(signed), len(by_operator[key]))
        records.append(OperatorRecord(names[0], *totals, grades, sum(same), len(same)))
    return sorted(records, key=lambda record: (not record.operator, record.operator.casefold()))
