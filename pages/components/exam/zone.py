"""The chest diagram, the open zone's clip, and the model's suggestion beside the form."""

from functools import partial

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.exam_summary import conclusion
from lungline.core.clinical.reading import Reading
from lungline.core.clinical.zones import Zone
from lungline.core.inference.assessment import Assessment
from lungline.core.reports.exam.captions import LEGEND
from lungline.core.workflows.door.exams import OpenExam, ZoneView
from lungline.pages.components.common.finding_card import finding_card
from lungline.pages.components.common.page import (
    errors_as_messages,
    redraw_if_stale,
)
from lungline.pages.components.common.reading_form import reading_form
from lungline.pages.components.common.resources import door, models
from lungline.pages.components.common.text import plain
from lungline.pages.components.common.uploads import box_key, dropped_files
from lungline.pages.components.player.player import player
from lungline.pages.components.player.source import library_source

from .chest_map import chest_map, suggestions
from .clip_menu import assign, clip_menu, import_for, offered_clips
from .from_live import scan_button
from .navigation import ExamView, go_to, open_zone


def zones(opened: OpenExam) -> None:
    exam = opened.exam
    zone = open_zone(exam)
    view = opened.zones.get(zone)
    chest, picture, side = st.columns([21.5, 49, 29.5])
    with chest, st.container(gap="xsmall"):
        chest_map(
            exam,
            "exam_map",
            lambda code: go_to(exam.id, zone_code=code),
            suggested=suggestions(opened),
            selected=zone,
        )
        st.markdown(f"**{conclusion(exam).headline}**")
        st.caption(f"Solid with ✓: confirmed. Dashed: the model's suggestion. {LEGEND}")
    with picture, st.container(gap="xsmall"):
        _heading(opened, zone, view)
        if view is None:
            _empty_zone(opened, zone)
            return
        if view.assessment is None:
            st.error(plain(view.error), icon=":material/error:")
        else:
            _player(exam.clips[zone], view.assessment, view.hidden)
    with side, st.container(gap="xsmall"):
        with st.container(gap="xsmall"):
            if view.hidden:
                st.info("Confirm the zone to see the model.", icon=":material/visibility_off:")
            elif view.assessment:
                _cards(view.assessment)
        reading_form(
            exam.clips[zone],
            f"Confirm {zone.code}",
            partial(_move_on, exam, zone, view.hidden),
            suggested=view.assessment.suggestions if view.assessment else None,
            place=(exam.id, zone),
        )
        if reading := exam.readings.get(zone):
            st.caption(f":green[✓ Confirmed by {plain(reading.reader)}: {plain(reading.summary)}]")
            if caution := exam.caution(zone):
                st.caption(f":yellow[:material/warning:] {plain(caution)}")
        st.caption(f"Models: {models().scope}")


def _move_on(before: Exam, zone: Zone, was_hidden: bool, _: Reading) -> None:
    exam = door().exams.get(before.id)
    # Stay on a correction, on a caution, and where a blinded reader is about to see the model.
    if was_hidden or zone in before.readings or zone not in exam.readings or exam.caution(zone):
        return
    following = exam.next_zone(zone, exam.unconfirmed)
    if following or exam.empty:
        go_to(exam.id, zone_code=(following or zone).code)
    else:
        go_to(exam.id, ExamView.SUMMARY)


def _heading(opened: OpenExam, zone: Zone, view: ZoneView | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="zone_title"):
        st.markdown(f"**{zone}**", width="content")
        clip_menu(
            opened.exam,
            zone,
            offered_clips(opened.exam, door().exams.candidates(opened.exam.id)),
            "exam_zone",
        )
        for mark in view.marks if view else ():
            st.badge(mark, color="yellow")
        if view:
            st.page_link(
                "pages/review.py",
                label="Review",
                icon=":material/open_in_full:",
                query_params={"clip": opened.exam.clips[zone]},
                help="Open it on the Review page, to correct its mask or boxes.",
            )


def _empty_zone(opened: OpenExam, zone: Zone) -> None:
    exam, name = opened.exam, f"zone_upload_{zone.code}"
    with dropped_files(name) as files:
        clips = import_for(exam, files)
    if len(clips) == 1:
        assign(exam, {zone: clips[0].id})
        st.rerun()
    if clips:
        st.warning(f"A zone takes one clip. Place these {len(clips)} on **Clips**.")
    st.info("This zone has no clip. Choose one above, drop one here, or scan it.")
    st.file_uploader(f"A clip for {zone.code}", accept_multiple_files=True, key=box_key(name))
    scan_button(exam, zone)


@st.fragment
@errors_as_messages()
def _player(clip_id: str, model: Assessment, blinded: bool) -> None:
    """Choosing an M-mode line reruns only this."""
    redraw_if_stale()
    redraw_if_stale()
    player(
        library_source(clip_id),
        model,
        "exam_player",
        blinded=blinded,
        headroom=190,
    )


def _cards(model: Assessment) -> None:
    for finding, made in model.calls.items():
        finding_card(made, details=[model.estimate(finding)], basis=model.basis(finding))
