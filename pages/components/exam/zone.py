"""The chest diagram, the open zone's clip, and the model's suggestion beside the form."""

import streamlit as st

from lungline.core.clinical.exam_summary import conclusion
from lungline.core.clinical.zones import Zone
from lungline.core.inference.assessment import Assessment
from lungline.core.reports.exam.captions import LEGEND
from lungline.core.reports.exam.content import ReportedClip
from lungline.pages.components.common.finding_card import finding_card
from lungline.pages.components.common.page import errors_as_messages
from lungline.pages.components.common.text import plain
from lungline.pages.components.common.uploads import box_key, dropped_files
from lungline.pages.components.player.player import player
from lungline.pages.components.player.source import library_source
from lungline.pages.components.review.blinding import harmless

from .chest_map import chest_map, suggestions
from .clip_menu import assign, clip_menu, import_for, offered_clips
from .from_live import scan_button
from .navigation import go_to, open_zone
from .open_exam import OpenExam
from .zone_form import zone_form


def zones(opened: OpenExam) -> None:
    exam = opened.exam
    zone = open_zone(exam)
    clip, is_hidden = opened.report.by_zone.get(zone), zone in opened.hidden
    chest, picture, side = st.columns([24, 49, 27])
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
        _heading(opened, zone, clip)
        if clip is None:
            _empty_zone(opened, zone)
            return
        if clip.model is None:
            nameless = "This clip cannot be shown. Switch Blinded off to see why."
            st.error(nameless if is_hidden else plain(clip.error), icon=":material/error:")
        else:
            _player(exam.clips[zone], clip.model, is_hidden)
    with side, st.container(gap="xsmall"):
        with st.container(gap="xsmall"):
            if is_hidden:
                st.info("Confirm the zone to see the model.", icon=":material/visibility_off:")
            elif clip.model:
                _cards(clip.model)
        zone_form(exam, zone, None if is_hidden else clip.model)
        st.caption(f"Models: {opened.report.models.scope}")


def _heading(opened: OpenExam, zone: Zone, clip: ReportedClip | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="zone_title"):
        st.markdown(f"**{zone}**", width="content")
        clip_menu(opened.exam, zone, offered_clips(opened.exam), "exam_zone")
        marks = opened.report.marks(clip) if clip else []
        for mark in harmless(marks) if zone in opened.hidden else marks:
            st.badge(mark, color="yellow")
        if clip:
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
