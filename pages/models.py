"""Models: what each one trained on, how it measured, where it fails, and which is in use."""

import streamlit as st

from lungline.pages.components.common.page import errors_as_messages, page
from lungline.pages.components.common.preset_list import preset_list
from lungline.pages.components.common.resources import door
from lungline.pages.components.common.text import plain
from lungline.pages.components.models.adding import add_model_dialog
from lungline.pages.components.models.card import show_card, title_of
from lungline.pages.components.models.choosing import choose_model, in_use

with page("Models"):
    registry = door().models
    listing = registry.listing()
    for problem in listing.problems:
        st.warning(plain(problem), icon=":material/error:")
    if set(registry.chosen()) - {bundle.folder for bundle in listing.bundles}:
        st.error("A model that was chosen is missing or damaged, so no clip can be analysed.")
        st.button(
            "Go back to the shipped models",
            type="primary",
            on_click=errors_as_messages()(registry.choose_defaults),
        )

    classifiers_first = sorted(listing.bundles, key=lambda bundle: not bundle.card.findings)
    titles = {bundle.card.task: plain(title_of(bundle.card)) for bundle in classifiers_first}
    tasks = list(titles)
    if st.session_state.get("models_task") not in tasks:
        st.session_state["models_task"] = tasks[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        task = st.segmented_control(
            "Task",
            tasks,
            required=True,
            format_func=titles.__getitem__,
            label_visibility="collapsed",
            key="models_task",
        )
        st.space("stretch")
        if st.button("Add a model", icon=":material/add:"):
            add_model_dialog()

    bundle = choose_model(listing.bundles, task or tasks[0])
    show_card(bundle.card)
    if bundle.card.findings and (used := in_use(listing.bundles, bundle.card.task)):
        st.subheader("Presets", anchor=False)
        for finding in used.card.findings:
            preset_list(finding, used.card.version)
