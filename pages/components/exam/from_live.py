"""Saving from live mode straight into an exam's zones, one after another."""

from typing import NamedTuple

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.zones import Zone
from lungline.pages.components.common.resources import door

from .toolbar import exam_titles

_EXAM = "live_exam"
_LIBRARY_ONLY = ""


class Target(NamedTuple):
    exam: Exam
    zone: Zone


def scan_button(exam: Exam, zone: Zone | None) -> None:
    if st.button(f"Scan {zone.code} live" if zone else "Scan live", icon=":material/videocam:"):
        st.session_state[_EXAM] = exam.id
        _aim(exam, zone)
        st.switch_page("pages/live.py")


def chosen_target() -> Target | None:
    """The zone that the menus show, if any."""
    if not st.session_state.get(_EXAM):
        return None
    exam = door().exams.get(st.session_state[_EXAM], with_readings=False)
    return Target(exam, exam.protocol.zone(st.session_state[_zone_key(exam)]))


def aim_past(filled: Target) -> None:
    exam, zone = filled
    _aim(exam, exam.next_zone(zone, exam.empty) or zone)


def target_menus() -> None:
    """Nothing goes to an exam until someone has chosen that exam."""
    exams = {exam.id: exam for exam in door().exams.all()}
    if st.session_state.get(_EXAM) not in exams:
        st.session_state[_EXAM] = _LIBRARY_ONLY
    if not exams:
        return
    titles = {_LIBRARY_ONLY: "The library only"} | exam_titles(list(exams.values()))
    chosen = st.selectbox(
        "Save to", list(titles), format_func=titles.__getitem__, key=_EXAM, persist_state="session"
    )
    if (exam := exams.get(chosen)) is None:
        return
    if _zone_key(exam) not in st.session_state:
        _aim(exam, exam.next_zone(None, exam.empty))
    zones = {zone.code: zone for zone in exam.protocol.zones}
    code = st.selectbox(
        "Zone",
        list(zones),
        format_func=lambda each: str(zones[each]),
        label_visibility="collapsed",
        key=_zone_key(exam),
        persist_state="session",
    )
    if zones[code] in exam.clips:
        st.caption(f":yellow[Saving replaces the clip in {code}, which stays in the library.]")


def _aim(exam: Exam, zone: Zone | None) -> None:
    st.session_state[_zone_key(exam)] = (zone or exam.protocol.zones[0]).code


def _zone_key(exam: Exam) -> str:
    return f"live_zone_{exam.id}"
