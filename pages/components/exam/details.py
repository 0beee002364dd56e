"""Starting an exam, correcting whose it is, and deleting it."""

from datetime import datetime

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.names import LONGEST_NAME
from lungline.core.clinical.zones import Protocol
from lungline.core.workflows.door.exams import LONGEST_EXAM_NOTE
from lungline.pages.components.common.page import errors_as_messages
from lungline.pages.components.common.resources import door

from .navigation import go_to

_PROTOCOL_HELP = {
    Protocol.TWELVE: "Front, side and back. Totals the aeration score, 0 to 36.",
    Protocol.EIGHT: "Front and side. Positive with two positive zones on each side.",
    Protocol.BLUE: "Upper, lower and PLAPS points. Lists the findings by side.",
}


def first_exam() -> None:
    with st.container(horizontal_alignment="center"), st.container(border=True, width=560):
        st.subheader("Start an exam")
        st.caption("Put a clip in each zone of the chest, confirm what it shows, and get a report.")
        _new_exam()


@st.dialog("New exam")
def new_dialog() -> None:
    _new_exam()


@errors_as_messages()
def _new_exam() -> None:
    known = {label: patient.description for label, patient in door().patients.all().items()}
    with st.form("exam_new", border=False):
        patient = st.selectbox(
            "Patient",
            list(known),
            format_func=lambda each: known.get(each, each),
            index=None,
            placeholder="Type an ID or name, or choose one",
            accept_new_options=True,
            filter_mode="contains",
            help="Exams can be compared when this is the same.",
        )
        protocol = st.radio(
            "Protocol",
            [each.value for each in Protocol],
            format_func=lambda each: Protocol(each).label,
            captions=list(_PROTOCOL_HELP.values()),
        )
        when = _time_input(None)
        if st.form_submit_button("Start exam", type="primary"):
            go_to(door().exams.create(patient or "", Protocol(protocol), when))
            st.rerun()


@st.dialog("Exam details")
@errors_as_messages()
def edit_dialog(exam: Exam) -> None:
    with st.form("exam_edit", border=False):
        patient = st.text_input("Patient", exam.patient, max_chars=LONGEST_NAME)
        refile = st.checkbox(
            "File its clips under this patient too",
            help="Only if every clip in the exam is theirs, as when a name was mistyped.",
        )
        when = _time_input(exam.examined_at) or exam.examined_at
        note = st.text_area("Note for the report", exam.note, max_chars=LONGEST_EXAM_NOTE)
        if st.form_submit_button("Save", type="primary"):
            door().exams.edit(exam, patient=patient, examined_at=when, note=note, refile=refile)
            st.rerun()
    with st.expander("Delete this exam"):
        st.markdown("This removes the exam for good. Its clips and their readings stay.")
        if st.button("Delete for good", icon=":material/delete:"):
            door().exams.delete(exam)
            st.query_params.clear()
            st.rerun()


def _time_input(value: datetime | None) -> datetime | None:
    label = "Examined" if value else "Examined (leave empty for now)"
    return st.datetime_input(label, value, min_value=datetime(1990, 1, 1), format="YYYY-MM-DD")
