"""The marks that go with a clip wherever a model's call on it is shown."""

import streamlit as st

from lungline.core.clinical.findings import Finding
from lungline.core.evaluation.training_overlap import ModelsOverlap
from lungline.core.store.clips import ClipRecord

from .resources import library, models


def clip_badges(clip: ClipRecord | None, *, blinded: bool = False) -> None:
    """None stands for a clip that comes straight from the simulator."""
    if clip is None or clip.simulated:
        st.badge("Simulated", color="yellow", icon=":material/science:")
    if clip and not blinded and (seen_by := _trained_on(clip)):
        st.badge(
            "Training clip",
            color="yellow",
            icon=":material/school:",
            help=f"The model for {' and for '.join(finding.noun for finding in seen_by)} trained "
            "on this clip or on another of this patient's, so it looks better here "
            "than it will on a new patient.",
        )


def _trained_on(clip: ClipRecord) -> list[Finding]:
    return ModelsOverlap(models(), library=library().clips).findings(clip)
