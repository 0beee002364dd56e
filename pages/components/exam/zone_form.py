"""The form in which a clinician confirms or corrects one zone."""

from typing import Any

import streamlit as st

from lungline.core.clinical.exam import AERATION, LONGEST_NOTE, ZONE_RULE, BLines, Exam, ZoneReading
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.zones import Zone
from lungline.core.inference.assessment import Assessment
from lungline.pages.components.common.access import is_local
from lungline.pages.components.common.page import errors_as_messages
from lungline.pages.components.common.reading_form import reader_name, set_reader
from lungline.pages.components.common.resources import library
from lungline.pages.components.common.text import plain
from lungline.pages.components.review.blinding import is_blinded

from .navigation import ExamView, go_to

_YES_NO = {False: "No", True: "Yes"}
_QUESTIONS: dict[str, tuple[str, dict[Any, str], str | None]] = {
    "b_lines": (
        "B-lines in one rib space",
        {count: count.label for count in BLines},
        f"{ZONE_RULE} Count confluent lines as 3 or more.",
    ),
    "consolidation": ("Consolidation", _YES_NO, None),
    "effusion": ("Effusion", _YES_NO, None),
    "sliding": (
        "Sliding",
        {False: "Absent", True: "Present"},
        "Press **M-mode** in the player, and click the picture to choose a beam line.",
    ),
    "aeration": (
        "Aeration score",
        {score: str(score) for score in AERATION},
        "  \n".join(f"**{score}** {meaning}" for score, meaning in AERATION.items()),
    ),
}


def zone_form(exam: Exam, zone: Zone, model: Assessment | None) -> None:
    saved = exam.readings.get(zone)
    start = vars(saved) if saved else _suggested(model)
    # A new key starts the form afresh whenever what it starts from has changed.
    key = f"zone_{exam.id}_{zone.code}_{exam.clips[zone]}_{hash(tuple(start.items()))}"
    with st.container(key="zone_form"), st.form(key, enter_to_submit=False):
        st.caption(_status(saved, bool(start)))
        with st.container(horizontal=True, gap="xsmall", key="zone_questions"):
            answers = {name: _ask(name, start.get(name), key) for name in _QUESTIONS}
        with st.container(horizontal=True, gap="xsmall"):
            note = _text("Note", saved.note if saved else "", f"{key}_note")
            name = _text("Your name", reader_name(), f"{key}_reader") if is_local() else ""
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            confirmed = st.form_submit_button(
                f"Confirm {zone.code}", type="primary", width="stretch"
            )
            inadequate = st.form_submit_button("Inadequate")
            withdrawn = saved and st.form_submit_button("Withdraw", type="tertiary")
        with errors_as_messages():
            if withdrawn:
                library().exams.withdraw(exam.id, zone)
                st.rerun()
            if confirmed or inadequate:
                set_reader(name)
                said: dict[str, Any] = answers if confirmed else {"inadequate": True}
                _confirm(exam, zone, ZoneReading(reader_name(), note=note, **said))
        if saved and saved.caution:
            st.caption(f":yellow[:material/warning:] {saved.caution}")


def _suggested(model: Assessment | None) -> dict[str, Any]:
    """The model's answers, less those that it is unsure of."""
    if model is None:
        return {}
    suggested = model.suggestions
    count = suggested.get(Finding.B_LINE_COUNT)
    answers = {**suggested, Finding.B_LINES: None if count is None else list(BLines)[count]}
    return {f.key: answer for f, answer in answers.items() if answer is not None}


def _status(saved: ZoneReading | None, is_filled_in: bool) -> str:
    if saved:
        what = "Inadequate, says" if saved.inadequate else "Confirmed by"
        return f":green[✓ {what} {plain(saved.reader)}]"
    return f"{'Starts from the model. ' * is_filled_in}Blank means not assessed."


def _ask(name: str, default: Any, key: str) -> Any:
    label, choices, tip = _QUESTIONS[name]
    return st.segmented_control(
        label,
        list(choices),
        default=default,
        format_func=choices.__getitem__,
        help=tip,
        key=f"{key}_{name}",
    )


def _text(label: str, value: str, key: str) -> str:
    return st.text_input(
        label,
        value,
        max_chars=LONGEST_NOTE,
        placeholder=label,
        label_visibility="collapsed",
        key=key,
    )


def _confirm(exam: Exam, zone: Zone, reading: ZoneReading) -> None:
    library().exams.confirm(exam.id, zone, exam.clips[zone], reading)
    # Stay on a correction, on a caution, and where a blinded reader is about to see the model.
    if not (zone in exam.readings or reading.caution or is_blinded()):
        following = exam.next_zone(zone, exam.unconfirmed - {zone})
        if following or exam.empty:
            go_to(exam.id, zone_code=(following or zone).code)
        else:
            go_to(exam.id, ExamView.SUMMARY)
    st.rerun()
