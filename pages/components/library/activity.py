"""What the library is busy with, and what became of the files last imported."""

from collections.abc import Sequence

import streamlit as st

from lungline.core.store.imports import Outcome
from lungline.core.tables.csv_writer import Row, table_bytes
from lungline.core.wording import counted
from lungline.pages.components.common.page import errors_as_messages
from lungline.pages.components.common.resources import library, models, worker
from lungline.pages.components.common.text import plain

_MOST_ROWS_SHOWN = 100


def activity() -> None:
    """Opening the page is what carries unfinished work on after a restart."""
    if _outstanding():
        worker().start(models())
        st.fragment(_progress, run_every=None if worker().paused else 1)(worker().paused)
    if not library().imports.pending():
        _record()


def problem_table(rows: Sequence[Row], file_name: str) -> None:
    """Rows that were left out: the first of them here, and all of them to download."""
    with st.container(height=240 if len(rows) > 6 else "content", border=False):
        shown = [{k: plain(cell) for k, cell in row.items()} for row in rows[:_MOST_ROWS_SHOWN]]
        st.table(shown, border="horizontal", hide_index=True)
    st.download_button(
        f"Download all {len(rows):,}" if len(rows) > len(shown) else "Download the list",
        lambda: table_bytes(list(rows[0]), rows),
        file_name,
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )


def _outstanding() -> bool:
    return bool(library().imports.pending() or library().analyses.count_waiting(models().key))


def _progress(was_paused: bool) -> None:
    with errors_as_messages():
        pending = library().imports.pending()
        # The rest of the page is redrawn when a stage ends, not on every tick.
        stage_before = st.session_state.get("library_importing", bool(pending))
        st.session_state["library_importing"] = bool(pending)
        if not _outstanding() or stage_before != bool(pending) or was_paused != worker().paused:
            st.rerun()
        if not worker().busy:
            worker().start(models())
        if pending:
            done, total = pending[0].done, pending[0].total
            text = f"Importing {plain(pending[0].name)}: "
            text += f"{done:,} of {counted(total, 'file')}" if total else "looking for clips"
        else:
            total = library().clips.count()
            done = total - library().analyses.count_waiting(models().key)
            text = f"Analysed {done:,} of {counted(total, 'clip')}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(min(max(done / (total or 1), 0), 1.0), text + " (paused)" * was_paused)
            if was_paused:
                st.button("Carry on", on_click=worker().resume, args=(models(),), type="primary")
            else:
                st.button("Pause", on_click=worker().pause)
            if pending and was_paused:
                st.button("Cancel import", on_click=library().imports.cancel)
        if worker().problem:
            st.error(plain(worker().problem), icon=":material/error:")


def _record() -> None:
    counts = library().imports.counts()
    if not counts:
        return
    summary = ", ".join(f"{count:,} {outcome.lower()}" for outcome, count in counts.items())
    left_out = library().imports.left_out()
    failed = Outcome.FAILED in counts
    with st.container(horizontal=True, vertical_alignment="top" if left_out else "center"):
        if left_out:
            icon = ":material/error:" if failed else ":material/info:"
            with st.expander(f"Import: {summary}", expanded=failed, icon=icon):
                rows = [
                    {
                        "File": item.name,
                        "Outcome": item.outcome.value,
                        "Why": item.reason.removeprefix(f"{item.name}: "),
                    }
                    for item in sorted(left_out, key=lambda item: item.outcome != Outcome.FAILED)
                ]
                problem_table(rows, "left-out.csv")
        else:
            st.markdown(f":material/check: Import: {summary}", width="content")
        st.button("Dismiss", on_click=library().imports.clear_record, type="tertiary")
