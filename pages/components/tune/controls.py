"""The goal, the sliders and the prevalence, and the decision that they add up to."""

from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.evaluation.cohort import Cohort
from lungline.core.evaluation.decision import Decision
from lungline.core.evaluation.goals import Aim, Goal
from lungline.pages.components.common.resources import door
from lungline.pages.components.common.thresholds import move_sliders, threshold_sliders

_KEY = "tune"
_AIMS = {
    Aim.RULE_OUT: "Rule out: miss few",
    Aim.RULE_IN: "Rule in: few false alarms",
    Aim.BALANCE: "Best balance",
    Aim.COST: "Weigh a miss against false alarms",
}


class Setting(NamedTuple):
    """`before` is the point from which the last move was made."""

    decision: Decision
    prevalence: float
    before: OperatingPoint


def controls(cohort: Cohort) -> Setting:
    state, finding = st.session_state, cohort.finding
    state.setdefault("tune_prevalence", 30)
    prevalence = state["tune_prevalence"] / 100
    goal = _goal(prevalence)
    pursued = goal and _pursue(cohort, goal)

    # The sliders follow the goal when it leads somewhere new, and are free otherwise.
    target = pursued and (pursued.goal, pursued.point)
    is_new = target != state.get(f"tune_{finding}_target")
    state[f"tune_{finding}_target"] = target
    point = threshold_sliders(
        finding,
        cohort.fps,
        _KEY,
        start=door().presets.in_use(finding).point,
        moved_to=pursued.point if pursued and is_new else None,
    )
    if pursued and point != pursued.point:
        st.button(
            f"Back to the goal's point ({pursued.point})",
            icon=":material/undo:",
            type="tertiary",
            size="small",
            on_click=move_to,
            args=(cohort, pursued.point),
        )
    st.slider(
        "Prevalence where you work",
        1,
        99,
        format="%d%%",
        help=f"The share of clips that show {finding.noun}. It sets the predictive values.",
        key="tune_prevalence",
        persist_state="session",
    )

    before, latest = state.get(f"tune_{finding}_moves", (point, point))
    state[f"tune_{finding}_moves"] = before, _ = (before if point == latest else latest), point
    decision = pursued if pursued and point == pursued.point else Decision(cohort, point)
    return Setting(decision, prevalence, before)


def move_to(cohort: Cohort, point: OperatingPoint) -> None:
    """For callbacks."""
    move_sliders(cohort.finding, _KEY, point)


def _goal(prevalence: float) -> Goal | None:
    aim = st.selectbox(
        "Goal",
        list(_AIMS),
        index=None,
        format_func=_AIMS.__getitem__,
        placeholder="Choose what matters most",
        key="tune_aim",
        persist_state="session",
    )
    if aim is None or aim is Aim.BALANCE:
        return Goal(aim) if aim else None
    label, most, start, form = {
        Aim.RULE_OUT: ("Miss at most", 30, 5, "%g%%"),
        Aim.RULE_IN: ("False alarms at most", 30, 5, "%g%%"),
        Aim.COST: ("False alarms that one miss costs", 20, 3, "%g"),
    }[aim]
    # A preset from the command line may have a goal beyond the usual range, or between its steps.
    asked = st.session_state.setdefault(f"tune_{aim}", start)
    least, most = map(type(asked), (min(1, asked), max(most, asked)))
    amount = st.slider(label, least, most, format=form, key=f"tune_{aim}", persist_state="session")
    if aim is Aim.COST:
        return Goal(aim, cost=amount, prevalence=prevalence)
    return Goal(aim, limit=amount / 100)


@lru_cache(maxsize=4)
def _pursue(cohort: Cohort, goal: Goal) -> Decision:
    return Decision.for_goal(cohort, goal)
