"""The sliders for t and τ, and the presets that set them."""

import streamlit as st

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.workflows.door.presets import PointInUse

from .resources import door, models
from .text import plain

_T_HELP = "A frame counts when its probability reaches t. Lower it to miss fewer clips."
_TAU_HELP = "How many such frames make the clip positive. Raise it for fewer false alarms."
_MODEL_DEFAULT = ""  # No preset can have this name.


def threshold_controls(
    finding: Finding, fps: float | None, key: str, *, moved_to: OperatingPoint | None = None
) -> OperatingPoint:
    """Sliders that start from the active preset, or else from the model's own thresholds."""
    in_use = door().presets.in_use(finding)
    with st.container(gap=None):
        point = threshold_sliders(finding, fps, key, start=in_use.point, moved_to=moved_to)
        _preset_menu(finding, key, in_use, changed=point != in_use.point)
        if caution := in_use.notice or (in_use.preset and in_use.preset.rate_mismatch(fps)):
            st.caption(f":yellow[:material/warning:] {plain(caution)}")
    return point


def threshold_sliders(
    finding: Finding,
    fps: float | None,
    key: str,
    *,
    start: OperatingPoint,
    moved_to: OperatingPoint | None = None,
) -> OperatingPoint:
    """The two sliders alone. They keep their place across pages until `start` changes.

    `moved_to` puts them somewhere else on this run, as if the user had.
    """
    state, name = st.session_state, f"{key}_{finding}"
    if moved_to or state.get(f"{name}_start") != start or f"{name}_t" not in state:
        state[f"{name}_start"] = start
        move_sliders(finding, key, moved_to or start)
    point = OperatingPoint(state[f"{name}_t"], state[f"{name}_tau"])
    ms = point.tau_ms(finding, fps)
    row = st.container(horizontal=True, key=f"sliders_{name}")
    row.slider(
        "Frame threshold (t)",
        min_value=0.0,
        max_value=1.0,
        step=0.01,
        format="%g",
        help=_T_HELP,
        key=f"{name}_t",
        persist_state="session",
    )
    row.slider(
        f"{finding.rule.tau_label} · {'rate unknown' if ms is None else f'{ms:.0f} ms'}",
        min_value=1,
        max_value=state[f"{name}_max_tau"],
        help=_TAU_HELP,
        key=f"{name}_tau",
        persist_state="session",
    )
    return point


def move_sliders(finding: Finding, key: str, point: OperatingPoint) -> None:
    """Set the sliders from a callback, or before they are drawn."""
    st.session_state[f"{key}_{finding}_t"] = point.t
    st.session_state[f"{key}_{finding}_tau"] = point.tau
    st.session_state[f"{key}_{finding}_max_tau"] = max(point.tau, finding.rule.max_tau)


def _preset_menu(finding: Finding, key: str, in_use: PointInUse, changed: bool) -> None:
    menu = f"{key}_{finding}_preset"
    version = models().bundle(finding).card.version
    choices = {_MODEL_DEFAULT: f"Model's default · {models().default_point(finding)}"}
    for preset in door().presets.all(finding):
        fits = "for another model" if preset.model_mismatch(version) else preset.point
        choices[preset.name] = f"{preset.name} · {fits}"

    def choose() -> None:
        door().presets.activate(finding, st.session_state[menu] or None)
        move_sliders(finding, key, door().presets.in_use(finding).point)

    current = f"Preset: {in_use.preset.name}" if in_use.preset else "Model's default"
    st.menu_button(
        plain(f"{current} (sliders moved)" if changed else current),
        list(choices),
        format_func=lambda name: plain(choices[name]),
        on_click=choose,
        icon=":material/bookmark:",
        type="tertiary",
        size="small",
        key=menu,
    )
