"""A model's card. Anyone may have written it, so all of it is shown as plain text."""

from collections.abc import Sequence

import streamlit as st

from lungline.core.clinical.findings import Finding
from lungline.core.inference.card import Card, Figure, Task
from lungline.core.wording import counted
from lungline.pages.components.common.text import plain

_TITLES: dict[str, str] = {
    Task.DETECTOR: "Box detector",
    Task.VIEW: "Lung-view check",
    Task.AREA: "Scan area",
}
# τ is always given in milliseconds too. Where there is no one clip, this rate serves.
EXAMPLE_FPS = 25


def task_titles(cards: Sequence[Card]) -> dict[str, str]:
    """Every task that one of these models does, the findings first."""
    own = {finding.key: finding.label for card in cards for finding in card.findings}
    titles = {f.key: own[f] for f in Finding.all() if f in own} | own | _TITLES
    return {task: titles[task] for task in titles if any(task in card.tasks for card in cards)}


def show_card(card: Card) -> None:
    if card.summary:
        st.markdown(plain(card.summary))
    st.caption(plain(" · ".join(_facts(card))))
    left, right = st.columns([3, 2], gap="large")
    with left:
        _figures(card.figures)
        _points("How it was made and measured", card.method)
    with right:
        _points("Known failures", card.known_failures, "The card does not say.")
        for title, text in (("Data", card.data), ("Licences", card.licence)):
            st.subheader(title, anchor=False)
            st.markdown(plain(text) or ":gray[The card does not say.]")


def _facts(card: Card) -> list[str]:
    facts = [f"Version {card.version}", card.architecture, card.precision]
    facts.append(f"{card.input.size} × {card.input.size} pixels")
    if card.trained_on:
        facts.append(f"trained on {counted(len(card.trained_on), 'file')}")
    for finding, output in card.findings.items():
        which = f" for {finding.noun}" if card.outputs else ""
        facts.append(f"default{which} {output.point.describe(finding, EXAMPLE_FPS)}")
    return facts


def _figures(figures: tuple[Figure, ...]) -> None:
    st.subheader("Figures", anchor=False)
    if not figures:
        st.warning("This model has not been measured. `lungline evaluate` does that.")
    for cohort in dict.fromkeys(figure.cohort for figure in figures):
        st.markdown(f"**{plain(cohort)}**")
        rows = [_row(figure) for figure in figures if figure.cohort == cohort]
        st.table(rows, border="horizontal", hide_index=True)


def _row(figure: Figure) -> dict[str, str]:
    interval = "" if None in (figure.low, figure.high) else f"{figure.low:.3f} to {figure.high:.3f}"
    return {
        "Measure": plain(figure.measure),
        "Value": f"**{figure.value:.3f}**",
        "95% interval": interval.replace(" ", "\N{NO-BREAK SPACE}"),
        "n": "" if figure.n is None else f"{figure.n:,}",
        "Patients": "" if figure.patients is None else f"{figure.patients:,}",
    }


def _points(title: str, points: tuple[str, ...], if_none: str = "") -> None:
    if points or if_none:
        st.subheader(title, anchor=False)
        st.markdown("\n".join(f"- {plain(point)}" for point in points) or f":gray[{if_none}]")
