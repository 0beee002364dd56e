"""Putting clips in zones: by hand, or proposed from their names and then confirmed."""

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.zone_names import PROPOSAL_CAUTION, propose
from lungline.core.clinical.zones import Side, Zone
from lungline.core.store.clips import ClipRecord
from lungline.core.wording import counted
from lungline.pages.components.common.resources import library
from lungline.pages.components.common.text import plain
from lungline.pages.components.common.uploads import box_key, dropped_files

from .clip_menu import assign, clip_menu, described, import_for, offered_clips
from .from_live import scan_button
from .navigation import ExamView, go_to
from .open_exam import OpenExam

_UPLOAD = "exam_upload"
_MOST_PROPOSALS_A_ZONE = 3


def placing(opened: OpenExam) -> None:
    exam = opened.exam
    sources, places = st.columns([1, 3], gap="medium")
    with sources:
        candidates = _candidates(exam)
        scan_button(exam, exam.next_zone(None, exam.empty))
    offered, foreign = offered_clips(exam, candidates), library().exams.foreign_clips(exam)
    by_name = propose({clip: clip.name for clip in candidates}, exam.protocol)
    proposed = {zone: clips for zone, clips in by_name.items() if zone in exam.empty}
    with places:
        with st.container():
            _next_step(exam, proposed, foreign)
        for side, column in zip(Side, st.columns(2, gap="medium"), strict=True):
            with column, st.container(gap="xsmall"):
                for zone in exam.protocol.zones_on(side):
                    _place(exam, zone, offered, proposed.get(zone, []), foreign)


def _candidates(exam: Exam) -> list[ClipRecord]:
    """Clips just dropped or searched for; failing those, the patient's that are in no exam."""
    dropped = st.session_state.setdefault("exam_dropped", {}).setdefault(exam.id, set())
    box, messages = st.container(), st.container()
    with messages, dropped_files(_UPLOAD) as files:
        dropped |= {clip.id for clip in import_for(exam, files)}
    box.file_uploader(
        "Add this exam's clips, or a zip of them", accept_multiple_files=True, key=box_key(_UPLOAD)
    )
    search = st.text_input(
        "Or find them in the library", placeholder="Part of their names", key=f"find_{exam.id}"
    )
    clips = [clip for clip in library().clips.all() if clip.id not in exam.clips.values()]
    if words := search.strip().casefold():
        clips = [clip for clip in clips if words in clip.name.casefold()]
    elif dropped:
        clips = [clip for clip in clips if clip.id in dropped]
    else:
        taken = {clip_id for other in library().exams.all() for clip_id in other.clips.values()}
        clips = [clip for clip in clips if clip.patient == exam.patient and clip.id not in taken]
    if clips or words:
        st.caption(f"{counted(len(clips), 'clip')} not yet in a zone.")
    return clips


def _next_step(exam: Exam, proposed: dict[Zone, list[ClipRecord]], foreign: dict[str, str]) -> None:
    # Someone else's clip is never placed along with the rest.
    clear = {
        zone: clips[0].id
        for zone, clips in proposed.items()
        if len(clips) == 1 and clips[0].id not in foreign
    }
    with st.container(horizontal=True, vertical_alignment="center", key="exam_next_step"):
        if proposed:
            st.markdown(f"**Check each proposal.** {PROPOSAL_CAUTION}", width="stretch")
        else:
            st.markdown(
                f"**{len(exam.clips)} of {len(exam.protocol.zones)} zones have a clip.** "
                "Choose each one below. Names such as `bed4_R1.mp4` are proposed for their zone.",
                width="stretch",
            )
        if clear:
            label = f"Accept {counted(len(clear), 'proposal')}"
            st.button(label, type="primary", on_click=assign, args=(exam, clear))
        elif exam.clips:
            st.button(
                "Read the zones", type="primary", on_click=go_to, args=(exam.id, ExamView.ZONES)
            )


def _place(
    exam: Exam,
    zone: Zone,
    offered: dict[str, str],
    proposed: list[ClipRecord],
    foreign: dict[str, str],
) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        tick = " :green[✓]" * (zone in exam.readings)
        st.container(width=185, key=f"zone_name_{zone.code}").markdown(
            f"**{zone.code}** {zone.name}{tick}"
        )
        with st.container(gap=None, key=f"zone_clip_{zone.code}"):
            clip_menu(exam, zone, offered, "exam_place")
            for clip in proposed[:_MOST_PROPOSALS_A_ZONE]:
                st.button(
                    f":yellow[Proposed:] {plain(described(clip, foreign))}",
                    icon=":material/add_circle:",
                    type="tertiary",
                    size="small",
                    on_click=assign,
                    args=(exam, {zone: clip.id}),
                    key=f"propose_{clip.id}",
                )
            if more := proposed[_MOST_PROPOSALS_A_ZONE:]:
                st.caption(f"And {len(more):,} more. Narrow the search.")
