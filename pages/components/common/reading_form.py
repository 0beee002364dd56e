"""The form in which a clinician records their own reading, from the keyboard."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import streamlit as st

from lungline.core.errors import LunglineError
from lungline.core.reports import colours
from lungline.core.store.readings import Grade, Reading

from .access import is_local
from .resources import door, library
from .text import plain
from .web import component_beside

_KEY = "reading_form"


def reader_name() -> str:
    return door().me.name


def model_hidden(clip_id: str, blinded: bool) -> bool:
    return not door().me._actor.reveal([clip_id]) and blinded


def reading_form(
    clip_id: str, *, blinded: bool = False, on_saved: Callable[[], object] | None = None
) -> None:
    """Draw the form and the clip's history. `on_saved` runs as a callback, before the next run."""
    reader = reader_name()
    history = library().readings.history(clip_id)
    own = next((reading for reading in history if reading.reader == reader), None)
    component_beside(__file__)(
        key=_KEY,
        data=[
            {
                "clip": clip_id,
                # A change tells the form that its last save has been dealt with.
                "saves": st.session_state.get("reading_saves", 0),
                "reader": reader,
                "action": "Save and reveal" if blinded else "Save and next" if on_saved else "Save",
                "signedIn": not is_local(),
                "reading": _to_form(own),
                "status": _status(clip_id, own, blinded),
                "error": st.session_state.get("reading_error", {}).get(clip_id, ""),
                "colour": colours.CLINICIAN,
            }
        ],
        on_reader_change=lambda: set_reader(st.session_state[_KEY].reader),
        on_save_change=lambda: _save(st.session_state[_KEY].save, blinded, on_saved),
    )
    # Another reader's answer would unblind this one as surely as the model's.
    if history and (own or not blinded):
        with st.expander(f"All readings ({len(history)})"):
            for reading in history:
                st.markdown(_describe(reading))


def set_reader(name: str | None) -> None:
    if name and name.strip() and is_local() and name != reader_name():
        door().me.say_name(name)


def _save(
    form: dict[str, Any] | None, blinded: bool, on_saved: Callable[[], object] | None
) -> None:
    if not form:
        return
    st.session_state["reading_saves"] = st.session_state.get("reading_saves", 0) + 1
    st.session_state["reading_error"] = {}
    try:
        set_reader(form["reader"])
        reading = _from_form(form, blinded and not _has_seen(form["clip"]))
        earlier = library().readings.latest(reading.clip_id, reading.reader)
        # Moving on from a blinded reading must not replace it with an unblinded copy.
        if earlier is None or _to_form(earlier) != _to_form(reading):
            library().readings.add(reading)
    except LunglineError as error:
        st.session_state["reading_error"] = {form["clip"]: f"Not saved. {error}"}
        return
    if on_saved:
        on_saved()


def _has_seen(clip_id: str) -> bool:
    return not door().me.reads_blinded(clip_id)


def _from_form(form: dict[str, Any], blinded: bool) -> Reading:
    chosen = set(form["chosen"])
    grade = next((grade for grade in Grade if grade in chosen), None)
    b_lines = True if grade or chosen & {"b_lines", "heterogeneous"} else None
    # Leaving a finding unmarked means "absent" only when the clip was judged at all.
    judged = bool(chosen - {"inadequate"})
    return Reading(
        form["clip"],
        reader_name(),
        b_lines=False if "a_lines" in chosen else b_lines,
        grade=grade,
        heterogeneous="heterogeneous" in chosen,
        consolidation="consolidation" in chosen if judged else None,
        effusion="effusion" in chosen if judged else None,
        inadequate="inadequate" in chosen,
        note=form["note"].strip(),
        blinded=blinded,
    )


def _to_form(reading: Reading | None) -> dict[str, Any]:
    if reading is None:
        return {"chosen": [], "note": ""}
    marks = {
        "a_lines": reading.b_lines is False,
        reading.grade or "b_lines": reading.b_lines,
        "heterogeneous": reading.heterogeneous,
        "consolidation": reading.consolidation,
        "effusion": reading.effusion,
        "inadequate": reading.inadequate,
    }
    return {"chosen": [name for name, marked in marks.items() if marked], "note": reading.note}


def _status(clip_id: str, own: Reading | None, blinded: bool) -> str:
    if own:
        return f"Saved {_when(own.read_at)}{', blinded' if own.blinded else ''}"
    if blinded:
        return "Not blinded: you saw the model" if _has_seen(clip_id) else "Blinded"
    return ""


def _describe(reading: Reading) -> str:
    how = {True: "blinded", False: "not blinded", None: "from a table"}[reading.blinded]
    note = f"  \n{plain(reading.note)}" if reading.note else ""
    about = plain(f"{reading.reader}, {_when(reading.read_at)}, {how}")
    return f":green[{reading.summary}] :small[:gray[{about}]]{note}"


def _when(time: datetime) -> str:
    local = time.astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"
