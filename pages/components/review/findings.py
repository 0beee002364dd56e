"""The call on each finding, and the sliders that change it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lungline.core.inference.analysis import Analysis
from lungline.core.inference.assessment import Assessment, assess
from lungline.pages.components.common.finding_card import finding_card
from lungline.pages.components.common.thresholds import threshold_controls


def findings(analysis: Analysis, override: bool, sliders: DeltaGenerator) -> Assessment:
    """The sliders go in a place of their own, so that the worksheet can stand next to the calls."""
    points = {}
    for finding in analysis.versions:
        with sliders.container(gap=None):
            st.caption(f"**{finding.label}** thresholds")
            moved_to = st.session_state["review_link_points"].pop(finding, None)
            fps = analysis.distinct_fps
            points[finding] = threshold_controls(finding, fps, "review", moved_to=moved_to)
    assessment = assess(analysis, points, override=override)
    with st.container(gap="xxsmall", key="findings"):
        for finding, made in assessment.calls.items():
            details = [assessment.estimate(finding), assessment.averaged(finding)]
            finding_card(made, details=details, basis=assessment.basis(finding))
        st.caption(f"{assessment.graded} {assessment.scope}")
    return assessment
