"""Putting clips in zones: by hand, or proposed from their names and then confirmed."""

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.zone_names import PROPOSAL_CAUTION
from lungline.core.clinical.zones import Side, Zone
from lungline.core.wording import counted
from lungline.core.workflows.door.exams import Candidate, OpenExam
from lungline.pages.components.common.resources import door
from lungline.pages.components.common.text import plain
from lungline.pages.components.common.uploads import box_key, dropped_files

from .clip_menu import assign, clip_menu, described, import_for, offered_clips
from .from_live import scan_button
from .navigation import ExamView, go_to

_UPLOAD = "exam_upload"
_MOST_PROPOSALS_A_ZONE = 3


def placing(opened: OpenExam) -> None:
    exam = opened.exam
    sources, places = st.columns([1, 3], gap="medium")
    with sources:
        candidates = _candidates(exam)
        scan_button(exam, exam.next_zone(None, exam.empty))
    offered = offered_clips(exam, door().exams.candidates(exam.id), candidates)
    by_id = {each.clip.id: each for each in candidates}
    by_name = door().exams.proposals(exam.protocol, by_id)
    proposed = {z: [by_id[each] for each in ids] for z, ids in by_name.items() if z in exam.empty}
    with places:
        with st.container():
            _next_step(exam, proposed)
        for side, column in zip(Side, st.columns(2, gap="medium"), strict=True):
            with column, st.container(gap="xsmall"):
                for zone in exam.protocol.zones_on(side):
                    _place(exam, zone, offered, proposed.get(zone, []))


def _candidates(exam: Exam) -> list[Candidate]:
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
    clips = [c for c in door().exams.candidates(exam.id) if c.clip.id not in exam.clips.values()]
    if words := search.strip().casefold():
        clips = [each for each in clips if words in each.clip.name.casefold()]
    elif dropped:
        clips = [each for each in clips if each.clip.id in dropped]
    else:
        clips = [each for each in clips if each.is_patients_own and not each.is_in_an_exam]
    if clips or words:
        st.caption(f"{counted(len(clips), 'clip')} not yet in a zone.")
    return clips


def _next_step(exam: Exam, proposed: dict[Zone, list[Candidate]]) -> None:
    # Someone else's clip is never placed along with the rest.
    clear = {
        zone: clips[0].clip.id
        for zone, clips in proposed.items()
        if len(clips) == 1 and not clips[0].other_patient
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
    proposed: list[Candidate],
) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        tick = " :green[✓]" * (zone in exam.readings)
        st.container(width=185, key=f"zone_name_{zone.code}").markdown(
            f"**{zone.code}** {zone.name}{tick}"
        )
        with st.container(gap=None, key=f"zone_clip_{zone.code}"):
            clip_menu(exam, zone, offered, "exam_place")
            for each in proposed[:_MOST_PROPOSALS_A_ZONE]:
                st.button(
                    f":yellow[Proposed:] {plain(described(each))}",
                    icon=":material/add_circle:",
                    type="tertiary",
                    size="small",
                    on_click=assign,
                    args=(exam, {zone: each.clip.id}),
                    key=f"propose_{each.clip.id}",
                )
            if more := proposed[_MOST_PROPOSALS_A_ZONE:]:
                st.caption(f"And {len(more):,} more. Narrow the search.")
