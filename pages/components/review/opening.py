"""What the page shows while a clip is being opened, and if it cannot be."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from lungline.core.inference.analyser import Progress
from lungline.pages.components.common.page import nameless_errors

# Shorter clips are done before anyone could read a progress bar.
_FRAMES_BEFORE_PROGRESS = 200


@contextmanager
def opening(place: DeltaGenerator) -> Iterator[Progress]:
    """While the spinner shows, review.css hides the last clip, whose name is already gone."""
    with place.container(key="opening"), st.spinner("Opening the clip…", show_time=True):
        slot = st.empty()

        def show_progress(done: int, expected: int | None) -> None:
            if done >= _FRAMES_BEFORE_PROGRESS:
                share = min(done / expected, 1.0) if expected else 0.0
                slot.progress(share, f"Analysing: {done:,} frames so far")

        try:
            yield show_progress
        finally:
            slot.empty()


def nameless(present: bool) -> AbstractContextManager[None]:
    """Keeps the file's name out of errors, for an audience."""
    return nameless_errors("Stop presenting to see why." if present else None)
