"""The ways to add clips."""

import streamlit as st

from lungline.pages.components.common.importing import import_uploads, path_import
from lungline.pages.components.common.public_clips import public_clips
from lungline.pages.components.common.reader import blinding_toggle
from lungline.pages.components.common.resources import door
from lungline.pages.components.common.uploads import box_key, dropped_files

_BOX = "library_upload"


def adding_tab() -> None:
    own, public = st.columns(2, gap="large")
    with own:
        st.subheader("Your clips", anchor=False)
        st.file_uploader(
            "Videos, DICOM files, images or zips", accept_multiple_files=True, key=box_key(_BOX)
        )
        with dropped_files(_BOX) as files:
            if files:
                door().intake.clear_record()
                import_uploads(files, quiet=True)
                door().jobs.set_paused(False)
        if files or path_import("library_path"):
            st.session_state["library_show_clips"] = True
            st.rerun()
        st.caption("Clips are copied into the library, and each is stored and analysed only once.")
        # Offered here too, because the worklist that opens next shows the model's calls.
        blinding_toggle()
    with public:
        st.subheader("Public clips", anchor=False)
        public_clips(offer_folder=False)
