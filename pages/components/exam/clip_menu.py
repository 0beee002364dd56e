"""Choosing a zone's clip by hand."""

from collections.abc import Mapping

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.zones import Zone
from lungline.core.errors import LunglineError
from lungline.core.store.clips import ClipRecord
from lungline.pages.components.common.importing import import_uploads
from lungline.pages.components.common.resources import library
from lungline.pages.components.common.text import plain
from lungline.pages.components.review.blinding import code_name, is_blinded

# The Clips view searches the rest by name.
_CLIPS_IN_MENU = 300


def offered_clips(exam: Exam, first: list[ClipRecord] | None = None) -> dict[str, str]:
    """Clip id to its words in a menu: the patient's own, and then the newest of the others."""
    clips, placed = library().clips.all(), set(exam.clips.values())
    own = [clip for clip in clips if clip.patient == exam.patient or clip.id in placed]
    newest = clips[: -_CLIPS_IN_MENU - 1 : -1]
    offered = [*(first or [])[:_CLIPS_IN_MENU], *own, *newest]
    foreign = library().exams.foreign_clips(exam)
    # Placing a clip takes its name. Once it has a zone, a blinded reader is not to see that.
    coded = placed if is_blinded() else ()
    return {c.id: code_name(c.id) if c.id in coded else described(c, foreign) for c in offered}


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
    """Safe as a callback. It says so when a confirmation goes with the old clip."""
    try:
        library().exams.assign(exam.id, clips)
        lost = exam.readings.keys() - library().exams.get(exam.id).readings.keys()
    except LunglineError as error:
        st.toast(plain(error), icon=":material/error:")
        return
    for zone in lost:
        st.toast(f"{zone.code} is no longer confirmed, because its clip changed.")


def import_for(exam: Exam, files: list[UploadedFile]) -> list[ClipRecord]:
    """Store uploads, and file under this exam's patient those that name none."""
    clips = import_uploads(files) if files else []
    if unfiled := [clip.id for clip in clips if not clip.patient]:
        library().clips.set_patient(unfiled, exam.patient)
    return clips


def described(clip: ClipRecord, foreign: Mapping[str, str]) -> str:
    notes = ["simulated"] * clip.simulated
    notes += [f"patient {foreign[clip.id]}"] if clip.id in foreign else []
    return f"{clip.name} ({', '.join(notes)})" if notes else clip.name
