"""Which exam, view and zone are open. The exam and zone are in the address, for reloads."""

from enum import StrEnum

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.zones import Zone

VIEW = "exam_view"
OPEN_EXAM = "exam_open"


class ExamView(StrEnum):
    CLIPS = "Clips"
    ZONES = "Zones"
    SUMMARY = "Summary and reports"
    COMPARE = "Compare"


def open_exam(exams: list[Exam]) -> Exam:
    """The exam in the address, or else the one that was open last, or else the latest."""
    by_id, state = {exam.id: exam for exam in exams}, st.session_state
    linked = st.query_params.get("exam")
    if linked and linked not in by_id:
        # Another patient's exam must not be taken for the one that was asked for.
        st.warning("That exam is not in this library. Another one is shown.")
        st.query_params.clear()
    exam = by_id.get(linked or "") or by_id.get(state.get(OPEN_EXAM, "")) or exams[0]
    if state.get(OPEN_EXAM) != exam.id or VIEW not in state:
        state[VIEW] = ExamView.ZONES if exam.clips else ExamView.CLIPS
    state[OPEN_EXAM] = exam.id
    if linked != exam.id:
        st.query_params["exam"] = exam.id
    state[VIEW] = state.pop("exam_next_view", state[VIEW])
    return exam


def open_zone(exam: Exam) -> Zone:
    """The zone in the address, or else the first that waits for a clinician."""
    named = [zone for zone in exam.protocol.zones if zone.code == st.query_params.get("zone")]
    if named:
        return named[0]
    zone = exam.next_zone(None, exam.unconfirmed or set(exam.clips)) or exam.protocol.zones[0]
    st.query_params["zone"] = zone.code
    return zone


def go_to(exam_id: str, view: ExamView | None = None, zone_code: str | None = None) -> None:
    """Call it from a callback, or rerun afterwards."""
    st.query_params.from_dict({"exam": exam_id} | ({"zone": zone_code} if zone_code else {}))
    if view:
        st.session_state["exam_next_view"] = view
