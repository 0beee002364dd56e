"""Choosing a zone's clip by hand."""

from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.zones import Zone
from lungline.core.errors import LunglineError
from lungline.core.workflows.door import ClipRecord
from lungline.core.workflows.door.exams import Candidate
from lungline.pages.components.common.importing import import_uploads
from lungline.pages.components.common.resources import door
from lungline.pages.components.common.text import plain

# The Clips view searches the rest by name.
_CLIPS_IN_MENU = 300


def offered_clips(
    exam: Exam, clips: Sequence[Candidate], first: Sequence[Candidate] = ()
) -> dict[str, str]:
    """Clip id to its words in a menu: the patient's own, and then the newest of the others."""
    own = [each for each in clips if each.is_patients_own or each.clip.id in exam.clips.values()]
    newest = clips[: -_CLIPS_IN_MENU - 1 : -1]
    return {each.clip.id: described(each) for each in (*first[:_CLIPS_IN_MENU], *own, *newest)}


def clip_menu(exam: Exam, zone: Zone, names: Mapping[str, str], key: str) -> None:
    """`names` come from `offered_clips`."""
    key = f"{key}_{exam.id}_{zone.code}"
    st.session_state[key] = exam.clips.get(zone)
    st.selectbox(
        f"Clip for {zone.code}",
        list(names),
        index=None,
        format_func=names.__getitem__,
        placeholder="Choose a clip",
        on_change=lambda: assign(exam, {zone: st.session_state[key]}),
        label_visibility="collapsed",
        filter_mode="contains",
        key=key,
    )


def assign(exam: Exam, clips: Mapping[Zone, str | None]) -> None:
    """Safe as a callback. It says so when a confirmed clip leaves the exam."""
    try:
        door().exams.assign(exam, clips)
    except LunglineError as error:
        st.toast(plain(error), icon=":material/error:")
        return
    for zone in exam.confirmations.keys() & clips.keys():
        if exam.clips[zone] not in clips.values():
            st.toast(f"The clip that was in {zone.code} keeps its readings. Put it back to undo.")


def import_for(exam: Exam, files: list[UploadedFile]) -> list[ClipRecord]:
    """Store uploads, and file under this exam's patient those that name none."""
    clips = import_uploads(files) if files else []
    if clips:
        door().exams.claim(exam, [clip.id for clip in clips])
    return clips


def described(candidate: Candidate) -> str:
    clip, other = candidate.clip, candidate.other_patient
    notes = ["simulated"] * clip.simulated + [f"filed under {other}"] * bool(other)
    return f"{clip.name} ({', '.join(notes)})" if notes else clip.name
