"""A drop box that hands its files over once and then empties itself."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit import runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lungline.core.errors import LunglineError


def box_key(name: str) -> str:
    """The key to give the box's `st.file_uploader`."""
    return f"{name}_{st.session_state.get(name, 0)}"


@contextmanager
def dropped_files(name: str) -> Iterator[list[UploadedFile]]:
    """Yield what is in the box. If a rerun cuts the block short, the files are offered again."""
    files = st.session_state.get(box_key(name)) or []
    try:
        yield files
    except LunglineError:
        _empty(name, files)
        raise
    _empty(name, files)


def _empty(name: str, files: list[UploadedFile]) -> None:
    """A new key clears the box, but Streamlit would keep the bytes until the tab is closed."""
    if not files:
        return
    st.session_state[name] = st.session_state.get(name, 0) + 1
    context = get_script_run_ctx()
    held = runtime.get_instance().uploaded_file_mgr
    assert context is not None and isinstance(held, MemoryUploadedFileManager)
    for file in files:
        held.remove_file(context.session_id, file.file_id)
