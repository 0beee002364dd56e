"""The simulator with all its controls, and the real models running on it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lungline.core.inference.assessment import assess
from lungline.core.simulation.phantom import simulate
from lungline.core.workflows.door.teaching import Basis
from lungline.core.workflows.teaching.examples import Example
from lungline.pages.components.common.finding_card import finding_card
from lungline.pages.components.common.resources import models
from lungline.pages.components.common.simulated import simulated_analysis, simulated_source
from lungline.pages.components.common.thresholds import threshold_controls
from lungline.pages.components.player.player import player

from .controls import all_controls
from .stage import (
    BASIS_NOTES,
    PLAYER,
    structure_labels,
)


def simulator(toolbar: DeltaGenerator) -> None:
    seed = st.session_state.get("simulator_seed", 0)
    toolbar.button(
        "Another patient",
        icon=":material/shuffle:",
        on_click=lambda: st.session_state.update(simulator_seed=seed + 1),
    )
    thresholds = toolbar.popover("Thresholds", icon=":material/tune:")
    left, right = st.columns([1.6, 1], gap="medium")
    with right.container(gap="xsmall"):
        clip = simulate(all_controls("simulator"), seed)
        analysis = simulated_analysis(clip, models())
        points = {}
        for finding in analysis.versions:
            with thresholds:
                st.markdown(f"**{finding.label}**")
                points[finding] = threshold_controls(finding, clip.fps, "simulator")
        assessment = assess(analysis, points)
        for finding, made in assessment.calls.items():
            finding_card(
                made,
                details=[f"Simulator's truth: {Example.of_phantom(finding, clip).reference_text}."],
                basis=assessment.basis(finding),
            )
    with left:
        labels = structure_labels(clip)
        player(
            simulated_source(clip),
            assessment,
            PLAYER,
            labels=labels,
            headroom=200,
            heat="off",
        )
        st.caption(f"{BASIS_NOTES[Basis.SIMULATED]} {assessment.scope}")
