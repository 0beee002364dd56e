"""Keeping the last seconds of the stream."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import streamlit as st

from lungline.core.live.recorder import MAX_SECONDS
from lungline.core.workflows.door import ClipRecord, Door
from lungline.pages.components.common.page import errors_as_messages
from lungline.pages.components.common.resources import door
from lungline.pages.components.common.text import plain
from lungline.pages.components.exam.from_live import Target, aim_past, chosen_target, target_menus

from .session import Session, last_session

_SECONDS = "live_seconds"
_SAVING = "live_saving"
_SAVED = "live_saved"


class _Saved(NamedTuple):
    feed: str
    clip: ClipRecord
    target: Target | None


def save_controls() -> None:
    """The Save button, under the choice of where the clip goes."""
    # A save moves the menus on to the next zone, so they are drawn after it.
    menus = st.container(gap="xsmall")
    _save_button()
    with errors_as_messages():
        if saving := st.session_state.get(_SAVING):
            _finish_saving(saving)
        _last_saved()
    with menus:
        target_menus()


def _save_button() -> None:
    session = last_session()
    with st.container(horizontal=True):
        seconds = st.session_state.get(_SECONDS, 5)
        st.button(
            f"Save the last {seconds} seconds",
            icon=":material/save:",
            disabled=session is None,
            on_click=_start_saving,
            args=(session,),
            key="live_save",
            width="stretch",
        )
        st.selectbox(
            "Seconds to save",
            [3, 5, 10, 20, MAX_SECONDS],
            index=1,
            format_func="{} s".format,
            key=_SECONDS,
            label_visibility="collapsed",
            persist_state="session",
            width=90,
        )


@errors_as_messages()
def _start_saving(session: Session) -> None:
    """On a thread of its own, since any rerun stops the page's script wherever it has got to."""
    state = st.session_state
    if _SAVING not in state:
        saver = ThreadPoolExecutor(1, "live-save")
        state[_SAVING] = saver.submit(_save, session, door(), state[_SECONDS], chosen_target())
        saver.shutdown(wait=False)


def _save(session: Session, opened: Door, seconds: float, target: Target | None) -> _Saved:
    stream = session.stream
    clip = opened.clips.save_recording(stream.recorder, seconds)
    if target:
        opened.exams.claim(target.exam, [clip.id])  # A replay keeps its own patient.
        opened.exams.assign(target.exam, {target.zone: clip.id})
        # The next zone's clip must not open with the end of this one.
        stream.recorder.clear()
        stream.next_zone()
    return _Saved(session.feed, clip, target)


def _finish_saving(saving: Future[_Saved]) -> None:
    with st.spinner("Saving"):
        failure = saving.exception()
    if failure is None:
        saved = st.session_state[_SAVED] = saving.result()
        if saved.target:
            aim_past(saved.target)
    del st.session_state[_SAVING]
    if failure:
        raise failure


def _last_saved() -> None:
    saved: _Saved | None = st.session_state.get(_SAVED)
    session = last_session()
    if not (saved and session and saved.feed == session.feed):
        st.caption("Nothing is recorded unless you save it.")
        return
    where = f"to {saved.target.zone}" if saved.target else f"as {plain(saved.clip.name)}"
    st.page_link(
        "pages/review.py",
        label=f"Saved {where}",
        icon=":material/check:",
        query_params={"clip": saved.clip.id},
    )
