"""The call on each finding, above the sliders that change it."""

import streamlit as st

from lungline.core.inference.analysis import Analysis
from lungline.core.inference.assessment import Assessment, assess
from lungline.pages.components.common.finding_card import finding_card
from lungline.pages.components.common.thresholds import threshold_controls


def findings(analysis: Analysis, override: bool) -> Assessment:
    points, cards = {}, {}
    blocks = st.container(gap="xsmall", key="findings")
    for finding in analysis.versions:
        with blocks.container(gap="xsmall"):
            cards[finding] = st.container()
            moved_to = st.session_state["review_link_points"].pop(finding, None)
            fps = analysis.distinct_fps
            points[finding] = threshold_controls(finding, fps, "review", moved_to=moved_to)
    assessment = assess(analysis, points, override=override)
    for finding, made in assessment.calls.items():
        with cards[finding]:
            details = [assessment.estimate(finding), assessment.averaged(finding)]
            finding_card(made, details=details, basis=assessment.basis(finding))
    st.caption(f"{assessment.graded} {assessment.scope}")
    return assessment
