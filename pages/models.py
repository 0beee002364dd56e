"""Models: what each one trained on, how it measured, where it fails, and which is in use."""

import streamlit as st

from lungline.core.inference.card import Task
from lungline.pages.components.common.page import page
from lungline.pages.components.common.preset_list import preset_list
from lungline.pages.components.common.resources import library
from lungline.pages.components.common.text import plain
from lungline.pages.components.models.adding import add_model_dialog
from lungline.pages.components.models.card import TITLES, show_card
from lungline.pages.components.models.choosing import choose_model, in_use

with page("Models"):
    shelf = library().shelf
    listing = shelf.listing()
    for problem in listing.problems:
        st.warning(plain(problem), icon=":material/error:")
    if set(shelf.chosen()) - {bundle.folder for bundle in listing.bundles}:
        st.error("A model that was chosen is missing or damaged, so no clip can be analysed.")
        st.button("Go back to the shipped models", type="primary", on_click=shelf.choose_defaults)

    tasks = [task for task in TITLES if any(b.card.task is task for b in listing.bundles)]
    st.session_state.setdefault("models_task", tasks[0])
    with st.container(horizontal=True, vertical_alignment="center"):
        task = st.segmented_control(
            "Task",
            tasks,
            required=True,
            format_func=TITLES.__getitem__,
            label_visibility="collapsed",
            key="models_task",
        )
        st.space("stretch")
        if st.button("Add a model", icon=":material/add:"):
            add_model_dialog()

    bundle = choose_model(listing.bundles, Task(task or tasks[0]))
    show_card(bundle.card)
    if bundle.card.finding and (used := in_use(listing.bundles, bundle.card.task)):
        st.subheader("Presets", anchor=False)
        preset_list(bundle.card.finding, used.card.version)
