"""The Start button, picture, findings and traces: drawn in the browser, fed by the live feed."""

from collections.abc import Iterable
from pathlib import Path

import streamlit as st

from lungline.core.clinical.findings import Finding
from lungline.core.live.findings import RECENT_S
from lungline.core.reports import colours
from lungline.pages.components.common.trace import COLOURS
from lungline.pages.components.common.web import sources_in

KEY = "live_monitor"
_WEB = Path(__file__).parent / "web"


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
    st.components.v2.component(KEY, isolate_styles=False, **sources_in(_WEB, "monitor"))(
        key=KEY,
        data={
            "feed": feed,
            "hint": hint,
            "canStart": can_start,
            "browserCamera": browser_camera,
            "canStraighten": can_straighten,
            "seconds": RECENT_S,
            "colours": {**COLOURS, "flag": colours.UNCERTAIN},
            "findings": [
                {"name": f, "label": f.label, "run": f.rule.tally_label, "colour": f.colour}
                for f in findings
            ],
        },
        on_run_change=lambda: None,
        on_rated_change=lambda: None,
    )
