"""A preset made for another model: its thresholds no longer apply, but its goal still does."""

import streamlit as st

from lungline.core.clinical.findings import Finding
from lungline.core.evaluation.goals import Aim, Goal
from lungline.core.workflows.door.presets import Preset
from lungline.pages.components.common.resources import door, models
from lungline.pages.components.common.text import plain

from .cohorts import LIBRARY, REFERENCE


def offer_refit(finding: Finding) -> None:
    """For the preset that the pages would start from, if only it applied."""
    preset = door().presets.active(finding)
    if preset is None or not preset.model_mismatch(models().versions[finding]):
        return
    row = st.container(horizontal=True, vertical_alignment="center")
    notice = f"The preset “{preset.name}” was tuned for another model, so it does not apply."
    if being_refitted(finding) == preset.name:
        notice += " Check the figures, then save the decision under the same name."
    row.caption(f":yellow[:material/warning:] {plain(notice)}", width="content")
    with row:
        refit_button(preset, "tune_refit")


def refit_button(preset: Preset, key: str) -> None:
    if goal := Goal.from_words(preset.goal):
        about = f"{goal}, with the model now in use"
        if st.button("Fit its goal again", key, about, _pursue, (preset, goal), size="small"):
            st.switch_page("pages/tune.py")


def being_refitted(finding: Finding) -> str:
    """The name to offer when the decision is saved."""
    return str(st.session_state.get(f"tune_{finding}_refitting", ""))


def _pursue(preset: Preset, goal: Goal) -> None:
    state = st.session_state
    state.update(tune_finding=preset.finding, tune_aim=goal.aim)
    state[f"tune_{preset.finding}_refitting"] = preset.name
    state.pop(f"tune_{preset.finding}_target", None)
    for source in (REFERENCE, LIBRARY):
        if preset.cohort.startswith(f"The {source.lower().removeprefix('my ')}"):
            state["tune_source"] = source
    amount = round(goal.cost if goal.aim is Aim.COST else 100 * goal.limit, 6)
    state[f"tune_{goal.aim}"] = int(amount) if amount == int(amount) else amount
    if goal.aim is Aim.COST:
        state["tune_prevalence"] = round(100 * goal.prevalence)
