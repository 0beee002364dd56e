"""The marks that go with a clip wherever a model's call on it is shown."""

import streamlit as st

from lungline.core.workflows.door import ClipRecord

from .resources import door


def clip_badges(clip: ClipRecord | None) -> None:
    """None stands for a clip that comes straight from the simulator."""
    if clip is None or clip.simulated:
        st.badge("Simulated", color="yellow", icon=":material/science:")
    if clip and (seen_by := door().clips.trained_on(clip.id)):
        st.badge(
            "Training clip",
            color="yellow",
            icon=":material/school:",
            help=f"The model for {' and for '.join(finding.noun for finding in seen_by)} trained "
            "on this clip or on another of this patient's, so it looks better here "
            "than it will on a new patient.",
        )
