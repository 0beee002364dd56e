"""The quiz: a blinded clip, the learner's answer, then the reference and the model."""

from dataclasses import dataclass, field
from random import Random
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lungline.core.clinical.findings import Finding
from lungline.core.store.quiz import Answer, ClipSet, QuizAnswers
from lungline.core.wording import counted
from lungline.core.workflows.teaching.examples import Example, labelled_examples
from lungline.core.workflows.teaching.patients import simulated_patient
from lungline.core.workflows.teaching.quiz import Item, next_item
from lungline.pages.components.common.access import is_local
from lungline.pages.components.common.page import errors_as_messages, nameless_errors
from lungline.pages.components.common.reading_form import reader_name
from lungline.pages.components.common.resources import library, models

from .results import results
from .stage import Stage

LENGTHS = (5, 10, 20)
_ROUND = "quiz_round"
_IF_BROKEN = "Skip it, and look for the cause in the Library."


@dataclass
class Round:
    """A round of the quiz. Answers are saved one by one, so leaving early loses none."""

    learner: str
    finding: Finding
    clip_set: ClipSet
    length: int
    id: str = field(default_factory=lambda: uuid4().hex[:8])
    item: Item | None = None
    answers: list[Answer] = field(default_factory=list)
    skipped: set[Item] = field(default_factory=set)
    revealed: bool = False
    over: bool = False

    def history(self) -> list[Answer]:
        """All that this learner has answered on this set and finding, in any round."""
        earlier = _store().history(self.learner)
        return [a for a in earlier if (a.finding, a.clip_set) == (self.finding, self.clip_set)]

    def skip(self) -> None:
        if self.item is not None:
            self.skipped.add(self.item)
        self.move_on()

    def move_on(self) -> None:
        self.item, self.revealed, self.over = None, False, len(self.answers) >= self.length


def quiz(toolbar: DeltaGenerator) -> None:
    quiz_round: Round | None = st.session_state.get(_ROUND)
    if quiz_round and not quiz_round.over:
        _question(quiz_round, toolbar)
    else:
        _lobby(quiz_round)


def _store() -> QuizAnswers:
    return QuizAnswers(library().database)


def _lobby(last: Round | None) -> None:
    left, right = st.columns([1, 1.9], gap="large")
    with left:
        if last and last.answers:
            score = f"{sum(answer.correct for answer in last.answers)} of {len(last.answers)}"
            st.success(f"**Round complete:** {score} right.", icon=":material/flag:")
        learner = _learner()
        finding = st.segmented_control(
            "Look for",
            list(models().versions),
            default=Finding.B_LINES,
            required=True,
            format_func=lambda finding: finding.label,
            key="quiz_finding",
            persist_state="session",
        )
        sets = labelled_examples(library(), finding)
        sizes = {ClipSet.SIMULATOR: "Endless, and labelled by the simulator itself"}
        sizes |= {
            name: counted(len(sets[name]), "labelled clip") for name in ClipSet if name in sets
        }
        clip_set = st.radio(
            "Clips",
            list(sizes),
            format_func=lambda name: name.label,
            captions=list(sizes.values()),
            key="quiz_set",
            persist_state="session",
        )
        if not sets:
            st.caption(
                "For real clips, download the public ones or label your own, in the Library."
            )
        length = st.segmented_control(
            "Clips in a round",
            LENGTHS,
            default=10,
            required=True,
            key="quiz_length",
            persist_state="session",
        )
        if st.button("Start", type="primary", icon=":material/play_arrow:", disabled=not learner):
            st.session_state[_ROUND] = Round(learner, finding, clip_set, length)
            st.rerun()
    with right:
        results(_store(), learner, finding, clip_set)


def _learner() -> str:
    if not is_local():
        return reader_name()
    name = st.text_input(
        "Your name",
        key="quiz_learner",
        persist_state="session",
        max_chars=60,
        live=True,
        placeholder="A name or initials, to keep your results under",
    )
    name = " ".join(name.split())
    return next(
        (known for known in _store().learners() if known.casefold() == name.casefold()), name
    )


def _example(quiz_round: Round) -> Example | None:
    """The clip to ask about now, or None if the set has been emptied meanwhile."""
    if quiz_round.clip_set is ClipSet.SIMULATOR:
        if quiz_round.item is None:
            quiz_round.item = next_item(quiz_round.history(), None, Random(), quiz_round.skipped)
        return Example.of_phantom(
            quiz_round.finding, simulated_patient(quiz_round.finding, int(quiz_round.item))
        )
    examples = labelled_examples(library(), quiz_round.finding).get(quiz_round.clip_set)
    if not examples:
        return None
    if quiz_round.item not in examples:
        labels = {clip_id: example.reference for clip_id, example in examples.items()}
        quiz_round.item = next_item(quiz_round.history(), labels, Random(), quiz_round.skipped)
        quiz_round.revealed = False
    return examples[str(quiz_round.item)]


def _question(quiz_round: Round, toolbar: DeltaGenerator) -> None:
    number = len(quiz_round.answers) + (not quiz_round.revealed)
    toolbar.markdown(f"**Clip {number} of {quiz_round.length}** · {quiz_round.clip_set.label}")
    toolbar.space("stretch")
    toolbar.button("End the round", on_click=setattr, args=(quiz_round, "over", True))
    example = _example(quiz_round)
    if example is None:
        st.info("This set has no labelled clips left. End the round and choose another.")
        return
    stage = Stage(example)
    left, right = st.columns([1.6, 1], gap="medium")
    with right:
        st.progress(len(quiz_round.answers) / quiz_round.length)
        if quiz_round.revealed:
            _reveal(quiz_round, stage)
        else:
            _ask(quiz_round, stage)
    with left, nameless_errors(_IF_BROKEN):
        if quiz_round.revealed:
            stage.play_with_model(labels=True, headroom=170)
        else:
            stage.play(headroom=170)


def _ask(quiz_round: Round, stage: Stage) -> None:
    finding = quiz_round.finding
    st.subheader(f"Does this clip show {finding.noun}?", anchor=False)
    one = "A single B-line counts, however briefly it shows."
    st.markdown(f"Watch a whole breath. {one if finding is Finding.B_LINES else ''}")
    with st.container(horizontal=True):
        for said, label, key in ((True, finding.label, "Y"), (False, f"No {finding.noun}", "N")):
            st.button(
                label,
                shortcut=key,
                width="stretch",
                on_click=_answer,
                args=(quiz_round, stage, said),
            )
    st.button("Skip this clip", type="tertiary", on_click=quiz_round.skip)


def _answer(quiz_round: Round, stage: Stage, said: bool) -> None:
    if quiz_round.revealed or quiz_round.item is None:  # A double click.
        return
    with errors_as_messages():
        with nameless_errors(_IF_BROKEN):
            model = stage.opinion
        answer = Answer(
            learner=quiz_round.learner,
            round=quiz_round.id,
            finding=quiz_round.finding,
            clip_set=quiz_round.clip_set,
            item=quiz_round.item,
            seen_before=any(earlier.item == quiz_round.item for earlier in quiz_round.history()),
            answer=said,
            reference=stage.example.reference,
            model_call=model.fair_call,
            model_basis=model.basis,
            model_version=model.version,
            point=model.point,
        )
        _store().add(answer)
        quiz_round.answers.append(answer)
        quiz_round.revealed = True


def _reveal(quiz_round: Round, stage: Stage) -> None:
    answer, noun = quiz_round.answers[-1], quiz_round.finding.noun
    st.subheader(":green[✓ Right]" if answer.correct else ":red[✗ Not this time]", anchor=False)
    st.markdown(f"**You said:** {noun if answer.answer else f'no {noun}'}.")
    stage.reference_line()
    st.markdown("**The model says:**")
    stage.model_card()
    last = len(quiz_round.answers) >= quiz_round.length
    st.button(
        "See results" if last else "Next clip",
        type="primary",
        shortcut="Enter",
        on_click=quiz_round.move_on,
    )
    if not answer.correct:
        st.caption("This clip will come back until you get it right.")
    elif answer.seen_before:
        st.caption("You had seen this clip before, so it does not change your figures.")
