"""The Start button, picture, findings and traces: drawn in the browser, fed by the live feed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import streamlit as st

from lungline.core.clinical.findings import Finding
from lungline.core.live.findings import RECENT_S
from lungline.core.reports import colours

KEY = "live_monitor"
_WEB = Path(__file__).parent / "web"
_RUN_LABELS = {Finding.B_LINES: "Current run", Finding.CONSOLIDATION: "Frames in the last 3 s"}

_SOURCES: dict[str, Any] = {
    "html": (_WEB / "monitor.html").read_text("utf-8"),
    "css": (_WEB / "monitor.css").read_text("utf-8"),
    "js": "\n".join(
        (_WEB / f"{name}.js").read_text("utf-8") for name in ("camera", "trace", "monitor")
    ),
}


def requested_run() -> str | None:
    """A new name for each press of Start, and None after Stop."""
    run: str | None = st.session_state.get(KEY, {}).get("run")
    return run


def monitor(
    findings: Iterable[Finding],
    *,
    feed: str | None,
    hint: str,
    can_start: bool,
    browser_camera: bool,
    can_straighten: bool,
) -> None:
    """Show the stream at `feed`. `hint` fills the empty picture, or says why it cannot start."""
    # The cards are styled by page.css, like those on every other page.
    st.components.v2.component(KEY, isolate_styles=False, **_SOURCES)(
        key=KEY,
        data={
            "feed": feed,
            "hint": hint,
            "canStart": can_start,
            "browserCamera": browser_camera,
            "canStraighten": can_straighten,
            "seconds": RECENT_S,
            "colours": {"muted": colours.MUTED, "grid": colours.BORDER, "flag": colours.UNCERTAIN},
            "findings": [
                {"name": f, "label": f.label, "run": _RUN_LABELS[f], "colour": f.colour}
                for f in findings
            ],
        },
        on_run_change=lambda: None,
        on_rated_change=lambda: None,
    )
