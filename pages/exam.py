"""Exam: a clip for each zone of the chest, confirmed by a clinician, summed up and reported."""

from pathlib import Path

import streamlit as st

from lungline.pages.components.common.importing import progress_bar
from lungline.pages.components.common.page import page
from lungline.pages.components.common.resources import door
from lungline.pages.components.exam.comparing import comparison
from lungline.pages.components.exam.details import first_exam
from lungline.pages.components.exam.navigation import ExamView, open_exam
from lungline.pages.components.exam.placing import placing
from lungline.pages.components.exam.summary import summary
from lungline.pages.components.exam.toolbar import toolbar
from lungline.pages.components.exam.zone import zones

VIEWS = {
    ExamView.CLIPS: placing,
    ExamView.ZONES: zones,
    ExamView.SUMMARY: summary,
    ExamView.COMPARE: comparison,
}

with page("Exam"):
    st.html(Path(__file__).parent / "components" / "exam" / "exam.css")
    # Messages come and go in a place of their own, so the player below is never rebuilt.
    top, messages = st.container(), st.container(gap="xsmall")
    exams = door().exams.all()
    if not exams:
        first_exam()
    else:
        with messages:
            exam = open_exam(exams)
        with top:
            view, points = toolbar(exam, exams)
        with messages, progress_bar("Analysing clips") as progress:
            opened = door().exams.open(exam.id, points, progress)
        with st.container(key=f"exam_{view.name.lower()}"):
            VIEWS[view](opened)
