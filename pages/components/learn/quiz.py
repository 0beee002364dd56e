"""The quiz: a blinded clip, the learner's answer, then the reference and the model."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lungline.core.clinical.findings import Finding
from lungline.core.errors import LunglineError
from lungline.core.wording import counted
from lungline.core.workflows.door.teaching import Answer, ClipSet
from lungline.core.workflows.teaching.examples import Example
from lungline.core.workflows.teaching.patients import SIMULATED_FINDINGS, simulated_patient
from lungline.core.workflows.teaching.quiz import Item
from lungline.pages.components.common.page import errors_as_messages, nameless_errors
from lungline.pages.components.common.reader import name_form
from lungline.pages.components.common.resources import door, models

from .results import results
from .stage import Stage, play_picture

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

    def skip(self) -> None:
        if self.item is not None:
            self.skipped.add(self.item)
        self.move_on()

    def move_on(self) -> None:
        self.item, self.revealed, self.over = None, False, len(self.answers) >= self.length


def quiz(toolbar: DeltaGenerator) -> None:
    quiz_round: Round | None = st.session_state.get(_ROUND)
    if quiz_round and quiz_round.learner != door().me.name:
        quiz_round = None
    if quiz_round and not quiz_round.over:
        _question(quiz_round, toolbar)
    else:
        _lobby(quiz_round)


def _lobby(last: Round | None) -> None:
    left, right = st.columns([1, 1.9], gap="large")
    with left:
        if last and last.answers:
            score = f"{sum(answer.correct for answer in last.answers)} of {len(last.answers)}"
            st.success(f"**Round complete:** {score} right.", icon=":material/flag:")
        if not (learner := door().me.name):
            name_form("quiz_learner")
        finding = st.segmented_control(
            "Look for",
            [finding for finding in models().findings if finding in SIMULATED_FINDINGS],
            default=Finding.B_LINES,
            required=True,
            format_func=lambda finding: finding.label,
            key="quiz_finding",
            persist_state="session",
        )
        sets = door().teaching.sets(finding)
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
        results(finding, clip_set)


def _item(quiz_round: Round) -> Item | None:
    """The clip to ask about now, or None if the set has been emptied meanwhile."""
    teaching, finding, clip_set = door().teaching, quiz_round.finding, quiz_round.clip_set
    item = quiz_round.item
    if item is None or (
        isinstance(item, str) and item not in teaching.sets(finding).get(clip_set, ())
    ):
        quiz_round.item = teaching.next_item(finding, clip_set, quiz_round.skipped)
        quiz_round.revealed = False
    return quiz_round.item


def _stage(finding: Finding, item: Item) -> Stage:
    """With its reference, so a real clip's is fetched only once it has been answered."""
    if isinstance(item, int):
        return Stage(Example.of_phantom(finding, simulated_patient(finding, item)))
    if (example := door().teaching.example(finding, item)) is None:
        raise LunglineError("This clip has lost its label. Skip it.")
    return Stage(example)


def _question(quiz_round: Round, toolbar: DeltaGenerator) -> None:
    number = len(quiz_round.answers) + (not quiz_round.revealed)
    toolbar.markdown(f"**Clip {number} of {quiz_round.length}** · {quiz_round.clip_set.label}")
    toolbar.space("stretch")
    toolbar.button("End the round", on_click=setattr, args=(quiz_round, "over", True))
    if (item := _item(quiz_round)) is None:
        st.info("This set has no labelled clips left. End the round and choose another.")
        return
    is_secret = isinstance(item, str) and not quiz_round.revealed
    stage = None if is_secret else _stage(quiz_round.finding, item)
    left, right = st.columns([1.6, 1], gap="medium")
    with right:
        st.progress(len(quiz_round.answers) / quiz_round.length)
        if stage and quiz_round.revealed:
            _reveal(quiz_round, stage)
        else:
            _ask(quiz_round, item)
    with left, nameless_errors(_IF_BROKEN):
        if stage is None:
            play_picture(str(item), headroom=170)
        elif quiz_round.revealed:
            stage.play_with_model(labels=True, headroom=170)
        else:
            stage.play(headroom=170)


def _ask(quiz_round: Round, item: Item) -> None:
    finding = quiz_round.finding
    st.subheader(f"Does this clip show {finding.noun}?", anchor=False)
    st.markdown(f"Watch a whole breath. {finding.help}")
    with st.container(horizontal=True):
        for said, label, key in ((True, finding.label, "Y"), (False, f"No {finding.noun}", "N")):
            st.button(
                label,
                shortcut=key,
                width="stretch",
                on_click=_answer,
                args=(quiz_round, item, said),
            )
    st.button("Skip this clip", type="tertiary", on_click=quiz_round.skip)


def _answer(quiz_round: Round, item: Item, said: bool) -> None:
    if quiz_round.revealed or quiz_round.item != item:  # A double click.
        return
    with errors_as_messages():
        teaching, stage = door().teaching, _stage(quiz_round.finding, item)
        history = teaching.history(quiz_round.finding, quiz_round.clip_set)
        with nameless_errors(_IF_BROKEN):
            model = stage.opinion
        answer = Answer(
            learner=quiz_round.learner,
            round=quiz_round.id,
            finding=quiz_round.finding,
            clip_set=quiz_round.clip_set,
            item=item,
            seen_before=any(earlier.item == item for earlier in history),
            answer=said,
            reference=stage.example.reference,
            model_call=model.fair_call,
            model_basis=model.basis,
            model_version=model.version,
            point=model.point,
        )
        teaching.add_answer(answer)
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
