"""Two exams of one patient, side by side."""

from functools import partial

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.exam_comparison import Comparison
from lungline.core.clinical.exam_summary import CLINICIAN_SCOPE
from lungline.core.clinical.reading import Reading
from lungline.core.workflows.door.exams import OpenExam
from lungline.pages.components.common.resources import door

from .chest_map import chest_map
from .navigation import ExamView, go_to
from .summary import conclusion_card, table
from .toolbar import exam_titles


def comparison(opened: OpenExam) -> None:
    exam = opened.exam
    others = [e for e in door().exams.all() if e.patient == exam.patient and e.id != exam.id]
    if not others:
        st.info("This patient has no other exam. Start one with **New exam** to compare the two.")
        return
    titles = exam_titles(others)
    before = next((i for i, e in enumerate(others) if e.examined_at <= exam.examined_at), 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Compare with", width="content")
        other_id = st.selectbox(
            "Compare with",
            list(titles),
            before,
            titles.__getitem__,
            label_visibility="collapsed",
            width=365,
        )
    both = Comparison.of(door().exams.get(other_id), exam)
    earlier, later = st.columns(2, gap="medium")
    with earlier:
        _one_exam(both.earlier, "Earlier")
    with later:
        _one_exam(both.later, "Later")
    if both.aeration:
        st.markdown(f"**{both.aeration}**")
    rows = [
        [str(z.zone), _said(z.before), _said(z.after), f"**{z.text}**" if z.changes else z.text]
        for z in both.zones
    ]
    if rows:
        table(["Zone", "Earlier", "Later", "Change"], rows)
    else:
        st.info("BLUE points and zones are different places, so they are not compared one by one.")
    st.caption(CLINICIAN_SCOPE)


def _one_exam(exam: Exam, role: str) -> None:
    simulated = any(door().clips.get(clip_id).simulated for clip_id in exam.clips.values())
    with st.container(gap="xsmall"):
        badge = " :yellow-badge[Simulated]" * simulated
        st.markdown(f"**{role}** · {exam.when} · {exam.protocol.label}{badge}")
        chest_map(exam, f"compare_map_{role}", partial(go_to, exam.id, ExamView.ZONES))
        conclusion_card(exam)


def _said(reading: Reading | None) -> str:
    return reading.summary if reading else ":gray[Not confirmed]"
