"""Labels in from a table, and labels, readings and boxes out."""

from collections.abc import Callable
from pathlib import PurePath

import streamlit as st

from lungline.core.tables.csv_writer import table_bytes
from lungline.core.tables.labels import LABEL_FILE_TYPES, read_labels
from lungline.core.wording import counted
from lungline.core.workflows.exports import (
    LABEL_COLUMNS,
    READING_COLUMNS,
    boxes_as_coco,
    label_rows,
    reading_rows,
)
from lungline.core.workflows.labelling import AppliedLabels, apply_labels
from lungline.pages.components.common.access import is_local
from lungline.pages.components.common.page import errors_as_messages
from lungline.pages.components.common.resources import library

from .activity import problem_table


def labels_tab() -> None:
    left, right = st.columns(2, gap="large")
    with left, errors_as_messages():
        _import()
    with right:
        _export()


def _import() -> None:
    st.subheader("Import labels", anchor=False)
    st.caption(
        "A CSV or Excel table with a `file` column and a `b_lines` or `consolidation` column. "
        "Add `patient` if you can. Other columns, such as `site`, become breakdowns on Tune."
    )
    file = st.file_uploader("Labels table", list(LABEL_FILE_TYPES), key="label_table")
    if file is None:
        return
    table = read_labels(file)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reader = st.text_input(
            "Whose labels are these?", PurePath(file.name).stem, key=f"whose_{file.file_id}"
        )
        pressed = st.button("Apply labels", type="primary")
    if pressed:
        st.session_state["labels_applied"] = file.file_id, apply_labels(library(), table, reader)
    file_id, applied = st.session_state.get("labels_applied", (None, None))
    if applied and file_id == file.file_id:
        _report(applied)
        if applied.may_have_moved and st.button("They are the same clips: ignore the folders"):
            again = apply_labels(library(), table, reader, moved=True)
            st.session_state["labels_applied"] = file.file_id, again
            st.rerun()


def _report(applied: AppliedLabels) -> None:
    if applied.matched:
        text = f"Matched {counted(applied.matched, 'clip')}; {applied.changed:,} got a new label."
        if applied.doubtful:
            text += f" Left open as doubtful: {applied.doubtful:,}."
        st.success(text)
    if applied.problems:
        st.warning(f"{counted(len(applied.problems), 'row')} could not be used.")
        rows = [{"Row": p.line, "File": p.file, "Why": p.cause} for p in applied.problems]
        problem_table(rows, "unused-rows.csv")


def _export() -> None:
    st.subheader("Export", anchor=False)
    # Downloads are built on another thread, where the page's resources cannot be looked up.
    store = library()
    readers = store.readings.readers()
    if not readers and not store.corrections.clips_with_boxes():
        st.caption("Nothing to export yet. Import a table, or read clips on the Review page.")
        return
    reader = st.selectbox("Labels by", readers, None, placeholder="Each clip's latest reader")
    with st.container(horizontal=True):
        _download(
            "Labels for training",
            "labels.csv",
            lambda: table_bytes(LABEL_COLUMNS, label_rows(store, reader)),
        )
        _download(
            "Every reading",
            "readings.csv",
            lambda: table_bytes(READING_COLUMNS, reading_rows(store)),
        )
        if store.corrections.clips_with_boxes():
            _download("Boxes (COCO)", "boxes.json", lambda: boxes_as_coco(store).encode())
    st.caption("Simulated clips are left out of the labels and boxes.")
    if is_local():
        st.caption(
            "The labels name files in this folder, which `lungline train` can read as it is:"
        )
        st.code(str(store.files.folder), language=None, wrap_lines=True)


def _download(label: str, file_name: str, content: Callable[[], bytes]) -> None:
    st.download_button(label, content, file_name, icon=":material/download:", on_click="ignore")
