"""Blinded mode. The choice is stored, so that a reload or a link cannot show the model.

Names give the answer away too ("Cov_", "b-lines.mp4"), and so does the order in which folders were
imported. A blinded reader gets clips under codes, in the order of their checksums.
"""

from collections.abc import Iterable

import streamlit as st

from lungline.pages.components.common.resources import library

# Each tells of an earlier opinion: that the clip was worth training on, or is lung after all.
_TELLING_MARKS = ("Training clip", "View check overridden")


def is_blinded() -> bool:
    stored = library().settings.get("blinded") is not None
    return bool(st.session_state.setdefault("blinded", stored))


def set_blinded(blinded: bool) -> None:
    st.session_state["blinded"] = blinded
    library().settings.set("blinded", "yes" if blinded else None)


def code_name(clip_id: str) -> str:
    return f"Clip {clip_id[:4]}-{clip_id[4:8]}"


def clip_titles() -> dict[str, str]:
    """Clip id to what this reader may call it, in the order to offer them."""
    titles = library().clips.titles()
    return {each: code_name(each) for each in sorted(titles)} if is_blinded() else titles


def in_reading_order(clip_ids: Iterable[str]) -> list[str]:
    return sorted(clip_ids) if is_blinded() else list(clip_ids)


def harmless(marks: Iterable[str]) -> list[str]:
    return [mark for mark in marks if mark not in _TELLING_MARKS]


def blinding_toggle() -> None:
    st.session_state["review_blinded"] = is_blinded()
    st.toggle(
        "Blinded",
        on_change=lambda: set_blinded(st.session_state["review_blinded"]),
        help="Hide the names of clips, and the model on each until you have saved your reading.",
        key="review_blinded",
    )
