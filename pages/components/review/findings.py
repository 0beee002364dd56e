"""The call on each finding, above the sliders that change it."""

import streamlit as st

from lungline.core.clinical.boxes import BoxLabel
from lungline.core.clinical.calls import Call, average_call, call
from lungline.core.clinical.findings import NOT_ASSESSED, Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.lines import estimate_burden
from lungline.core.wording import counted
from lungline.pages.components.common.finding_card import finding_card
from lungline.pages.components.common.thresholds import threshold_controls


def findings(analysis: Analysis, override: bool) -> dict[Finding, OperatingPoint]:
    points = {}
    blocks = st.container(gap="xsmall", key="findings")
    for finding, version in analysis.versions.items():
        with blocks.container(gap="xsmall"):
            card = st.container()
            moved_to = st.session_state["review_link_points"].pop(finding, None)
            point = threshold_controls(finding, analysis.distinct_fps, "review", moved_to=moved_to)
        trace = analysis.trace(finding, override)
        verdict = call(finding, trace, point)
        if finding is Finding.B_LINES:
            burden = _burden(analysis, verdict, point, override)
            details = [burden, _averaged(trace, verdict, point)]
        else:
            details = [_size(analysis, trace, verdict, point)]
        with card:
            finding_card(verdict, details=details, basis=f"Model {version} · {point}")
        points[finding] = point
    st.caption(NOT_ASSESSED)
    return points


def _burden(analysis: Analysis, verdict: Call, point: OperatingPoint, override: bool) -> str:
    if not verdict.positive:
        return ""
    burden = estimate_burden(analysis, point.t, override=override)
    if burden.grade is None:
        return "No separate lines could be marked, so there is no estimate of the grade."
    return (
        f"Estimate: {burden.grade}, with {counted(burden.max_count, 'line')} "
        f"over {burden.pleural_share:.0%} of the pleural line."
    )


def _averaged(trace: Trace, verdict: Call, point: OperatingPoint) -> str:
    averaged = average_call(Finding.B_LINES, trace, point.t)
    if averaged.score is None or trace.is_still:
        return ""
    word = "positive" if averaged.positive else "negative"
    too = " too" if averaged.positive == verdict.positive else ""
    return f"For comparison, clip averaging would be {word}{too} (mean {averaged.score:.2f})."


def _size(analysis: Analysis, trace: Trace, verdict: Call, point: OperatingPoint) -> str:
    if not (verdict.positive and analysis.mm_per_pixel):
        return ""
    shown = [
        found
        for found in analysis.boxes
        if found.label is BoxLabel.CONSOLIDATION and trace.p[found.frame] >= point.t
    ]
    best = max(shown, key=lambda found: found.confidence, default=None)
    if best is None or (beam := analysis.beam_at(best.frame)) is None:
        return ""
    width, height = best.box.size_mm(beam.size, analysis.mm_per_pixel)
    return f"The most confident box is {width:.0f} mm wide and {height:.0f} mm deep."
