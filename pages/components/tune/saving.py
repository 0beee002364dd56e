"""Saving the point as a preset, and the record of the decision."""

import streamlit as st

from lungline.core.evaluation.decision import Decision
from lungline.core.evaluation.grid import GRID_COLUMNS, Grid
from lungline.core.tables.csv_writer import table_bytes
from lungline.core.workflows.decisions import preset_of
from lungline.pages.components.common.page import errors_as_messages, redraw_if_stale
from lungline.pages.components.common.resources import door, models
from lungline.pages.components.common.text import plain

from .figures import standing
from .refitting import being_refitted


def save_button(decision: Decision, prevalence: float) -> None:
    # Not from a callback: in a fragment, that dialog would take the place of the page's styles.
    if st.button(
        "Save this decision…",
        icon=":material/bookmark_add:",
        type="primary",
        width="stretch",
    ):
        _dialog(decision, prevalence)


@st.dialog("Save this decision", width="medium", on_dismiss="rerun")
@errors_as_messages()
def _dialog(decision: Decision, prevalence: float) -> None:
    redraw_if_stale()
    cohort, finding, expected = decision.cohort, decision.cohort.finding, decision.expected
    st.markdown(
        f"**{finding.label}: {decision.point.describe(finding, cohort.fps)}**  \n"
        f"{decision.goal or 'Set by hand'}. Sensitivity {expected.sensitivity.show()}, specificity "
        f"{expected.specificity.show()}{', cross-validated' if decision.held_out else ''}."
    )
    standing(decision)
    left, right = st.columns(2)
    name = left.text_input(
        "Preset name", being_refitted(finding), placeholder="Emergency rule-out", max_chars=60
    ).strip()
    by = right.text_input("Decided by", placeholder="For the record; optional", max_chars=90)
    in_use = models().bundle(finding).card.version
    version = cohort.model_version or in_use
    vouched = cohort.model_version or st.checkbox(f"Model {plain(in_use)} made these traces")

    def record() -> bytes:
        from lungline.core.reports.decision_record import decision_record

        return decision_record(decision, prevalence, name, by)

    row = st.container(horizontal=True)
    if row.button("Save preset", type="primary", disabled=not vouched):
        preset = preset_of(decision, name, version)
        earlier = door().presets.get(finding, name)
        # The first press on a name in use only warns.
        if earlier and st.session_state.get("tune_replacing") != earlier:
            st.session_state["tune_replacing"] = earlier
            st.warning(f"“{plain(name)}” exists, with {earlier.point}. Save again to replace it.")
        else:
            door().presets.save(preset, earlier)
            uses = "Review, live mode and exams now start from it."
            st.success(f"Saved “{plain(name)}”. {plain(preset.model_mismatch(in_use) or uses)}")
    for label, make, file_name in [
        ("Record (PDF)", record, f"{finding}-decision.pdf"),
        ("Grid (CSV)", lambda: table_bytes(GRID_COLUMNS, Grid.of(cohort).rows()), "grid.csv"),
    ]:
        row.download_button(label, make, file_name, icon=":material/download:", on_click="ignore")
