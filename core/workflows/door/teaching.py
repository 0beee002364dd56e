"""Real clips for lessons and the quiz, and learners' answers."""

from collections.abc import Sequence, Set
from dataclasses import replace
from random import Random

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.evaluation.cohort import Cohort
from lungline.core.inference.analysis import Analysis
from lungline.core.store.people.quiz import Answer, Basis, ClipSet, QuizAnswers
from lungline.core.workflows.teaching import held_out
from lungline.core.workflows.teaching.example_choice import real_example
from lungline.core.workflows.teaching.examples import Example, Opinion, labelled_examples, opinion
from lungline.core.workflows.teaching.lessons import Pick
from lungline.core.workflows.teaching.progress import results_csv
from lungline.core.workflows.teaching.quiz import Item, next_item

from .access import Access, Act, operation
from .tuning import without_names

__all__ = ["Answer", "Basis", "ClipSet", "TeachingAccess"]


class TeachingAccess(Access):
    """A blinded reader is taught only with clips that they have read."""

    @operation(Act.VIEW)
    def sets(self, finding: Finding) -> dict[ClipSet, set[str]]:
        """The ids of each set's labelled clips."""
        return {name: set(examples) for name, examples in self._examples(finding).items()}

    @operation(Act.VIEW)
    def next_item(self, finding: Finding, clip_set: ClipSet, skipped: Set[Item]) -> Item | None:
        """What to ask about next, or None if the set is empty."""
        history = self.history(finding, clip_set)
        if clip_set is ClipSet.SIMULATOR:
            return next_item(history, None, Random(), skipped)
        labels = {i: e.reference for i, e in self._examples(finding).get(clip_set, {}).items()}
        return next_item(history, labels, Random(), skipped) if labels else None

    @operation(Act.VIEW)
    def example(self, finding: Finding, clip_id: str) -> Example | None:
        """A clip with its reference, if it still has one."""
        sets = self._examples(finding).values()
        return self._revealed(next((each[clip_id] for each in sets if clip_id in each), None))

    @operation(Act.VIEW)
    def best_example(self, finding: Finding, pick: Pick, prefer: Sequence[str]) -> Example | None:
        examples = [e for each in self._examples(finding).values() for e in each.values()]
        found = real_example(self._library, self._models(), finding, pick, prefer, examples)
        return self._revealed(found)

    @operation(Act.VIEW)
    def opinion(self, example: Example, analysis: Analysis) -> Opinion:
        return opinion(example, analysis, self._library, self._models())

    @operation(Act.VIEW)
    def cohorts(self, finding: Finding) -> dict[ClipSet, tuple[Cohort, OperatingPoint]]:
        """For figures alone: nothing in the library's cohort says which clip is which."""
        cohorts = held_out.teaching_cohorts(finding, self._library, self._models())
        own = cohorts.pop(ClipSet.LIBRARY, None)
        if own and not self._actor.blinded:
            cohort, point = without_names(own[0]) if self._actor.nameless else own[0], own[1]
            cases = tuple(replace(case, name="", sha256=None) for case in cohort.cases)
            cohorts[ClipSet.LIBRARY] = replace(cohort, cases=cases), point
        return cohorts

    @operation(Act.VIEW)
    def history(
        self, finding: Finding | None = None, clip_set: ClipSet | None = None
    ) -> list[Answer]:
        """This learner's answers, oldest first: all of them, or those on one finding and set."""
        own = self._answers.history(self._actor.name)
        return [a for a in own if not finding or (a.finding, a.clip_set) == (finding, clip_set)]

    @operation(Act.SIGN)
    def add_answer(self, answer: Answer) -> None:
        self._answers.add(replace(answer, learner=self._actor.name))

    @operation(Act.ERASE)
    def forget_answers(self) -> None:
        self._answers.forget(self._actor.name)

    @operation(Act.VIEW)
    def others_have_answered(self) -> bool:
        return bool(set(self._answers.learners()) - {self._actor.name})

    @operation(Act.EXPORT)
    def export_own(self) -> bytes:
        return self._export(self._answers.history(self._actor.name))

    @operation(Act.EXPORT)
    def export_everyones(self) -> bytes:
        return self._export(self._answers.history())

    @property
    def _answers(self) -> QuizAnswers:
        return QuizAnswers(self._library.database)

    def _export(self, answers: list[Answer]) -> bytes:
        self._actor.reveal(answer.item for answer in answers if isinstance(answer.item, str))
        clips = self._actor.shown(self._library.clips.all())
        return results_csv(answers, {clip.id: clip.name for clip in clips})

    def _examples(self, finding: Finding) -> dict[ClipSet, dict[str, Example]]:
        sets = labelled_examples(self._library, finding)
        hidden = self._actor.hidden(clip_id for each in sets.values() for clip_id in each)
        kept = {
            name: {clip_id: each[clip_id] for clip_id in each if clip_id not in hidden}
            for name, each in sets.items()
        }
        return {name: each for name, each in kept.items() if each}

    def _revealed(self, example: Example | None) -> Example | None:
        if example is None or not self._actor.reveal([example.clip.id]):
            return None
        return replace(
            example, clip=self._actor.shown([self._library.clips.get(example.clip.id)])[0]
        )
