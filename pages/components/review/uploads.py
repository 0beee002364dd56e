"""The drop box in the toolbar."""

from pathlib import Path

import streamlit as st

from lungline.pages.components.common.importing import import_uploads
from lungline.pages.components.common.resources import door
from lungline.pages.components.common.uploads import box_key, dropped_files

from .navigation import go_to

_BOX = "review_upload"
_DROP_ANYWHERE = Path(__file__).with_name("drop_anywhere.js").read_text("utf-8")


def upload_box() -> None:
    """Any type is taken: DICOM files often have no extension, and the reader goes by content."""
    st.file_uploader(
        "Add clips", accept_multiple_files=True, label_visibility="collapsed", key=box_key(_BOX)
    )
    with st.container(key="drop_anywhere"):
        st.html(f"<script>{_DROP_ANYWHERE}</script>", unsafe_allow_javascript=True)


def take_uploads() -> None:
    """Store what was dropped, and open the first clip of it."""
    with dropped_files(_BOX) as files:
        added = import_uploads(files) if files else []
        clips = door().clips.in_reading_order(clip.id for clip in added)
        if clips:
            st.session_state["worklist"] = clips if len(clips) > 1 else []
            st.session_state["worklist_tells"] = False
            go_to(clips[0])
    if len(clips) > 1:
        door().jobs.set_paused(False)
