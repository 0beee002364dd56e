"""The thresholds and the heatmap, which apply to a running stream at once."""

import streamlit as st

from lungline.core.live.display import Settings
from lungline.pages.components.common.resources import models
from lungline.pages.components.common.thresholds import threshold_controls

_PERCENT = round(100 * Settings.opacity)


def settings_controls(fps: float | None) -> Settings:
    findings = models().findings
    *finding_tabs, heat_tab = st.tabs([*(finding.label for finding in findings), "Heatmap"])
    points = {}
    for finding, tab in zip(findings, finding_tabs, strict=True):
        with tab:
            points[finding] = threshold_controls(finding, fps, key="live")
    heats = {h.name: h.label for finding in findings for h in finding.heatmaps} | {"": "Off"}
    with heat_tab:
        heat = st.selectbox(
            "Evidence for",
            heats,
            format_func=heats.__getitem__,
            key="live_heat",
            persist_state="session",
        )
        percent = st.slider(
            "Opacity", 0, 100, _PERCENT, 5, "%d%%", key="live_opacity", persist_state="session"
        )
    return Settings(points, heat, percent / 100)
