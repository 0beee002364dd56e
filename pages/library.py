"""Library: the clips that have been imported, their labels, and who read them."""

import streamlit as st

from lungline.pages.components.common.page import page
from lungline.pages.components.common.resources import door
from lungline.pages.components.library.activity import activity
from lungline.pages.components.library.adding import adding_tab
from lungline.pages.components.library.agreement import agreement_tab
from lungline.pages.components.library.clips import clips_tab
from lungline.pages.components.library.labels import labels_tab
from lungline.pages.components.library.people import people_tab

TABS = {
    "Clips": clips_tab,
    "Add clips": adding_tab,
    "Labels": labels_tab,
    "Reader agreement": agreement_tab,
    "Patients and readers": people_tab,
}

with page("Library"):
    with st.container():
        activity()
    if not door().clips.count():
        if not door().intake.pending():
            st.info("The library is empty. Add your own clips, or start with the public ones.")
        adding_tab()
    else:
        if st.session_state.pop("library_show_clips", False):
            st.session_state["library_tab"] = "Clips"
        tabs = st.tabs(list(TABS), key="library_tab", on_change="rerun")
        for tab, draw in zip(tabs, TABS.values(), strict=True):
            if tab.open:
                with tab:
                    draw()
