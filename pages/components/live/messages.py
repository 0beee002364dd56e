"""What the live feed and the monitor in the browser say to each other."""

from dataclasses import asdict
from typing import Any

import numpy as np

from lungline.core.clinical.findings import UNCERTAIN, Finding
from lungline.core.errors import LunglineError
from lungline.core.live.corners import ScreenCorners
from lungline.core.live.display import Display
from lungline.core.live.stream import LiveStream
from lungline.core.reports import colours
from lungline.pages.components.common.finding_card import MARKS
from lungline.pages.components.common.message import pack
from lungline.pages.components.common.trace import trace_data

RATE_FROM_FRAMES = 60


def obey(stream: LiveStream, request: dict[str, Any]) -> str | None:
    """Do what the browser asks, or return why not."""
    if request.get("nextZone"):
        stream.next_zone()
    if "corners" in request:
        try:
            clicks = request["corners"]
            stream.corners = None if clicks is None else ScreenCorners.from_clicks(clicks)
        except LunglineError as error:
            return str(error)
    return None


def encode(stream: LiveStream) -> bytes:
    """The stream's state, with the picture as a JPEG if there is one yet."""
    # In this order: once there is an ending, the display is the last one.
    ending, display = stream.ending, stream.display
    state: dict[str, Any] = {"ending": ending and asdict(ending)}
    if display:
        versions = stream.models.versions
        state |= {
            "jpeg": np.frombuffer(display.jpeg, np.uint8),
            "notice": display.notice,
            "simulated": stream.source.simulated,
            "pace": _pace(display),
            "rateKnown": display.scored >= RATE_FROM_FRAMES,
            "findings": [_finding(display, f, versions[f]) for f in display.findings],
        }
    return pack(state)


def _pace(display: Display) -> str:
    return (
        f"{display.scored} frames scored, {display.dropped} dropped · {display.fps:.0f} fps · "
        f"delay {1000 * display.delay_s:.0f} ms"
    )


def _finding(display: Display, finding: Finding, version: str) -> dict[str, Any]:
    found, trace = display.findings[finding], display.traces[finding]
    point, call = display.settings.points[finding], found.call
    when = ""
    if found.held:
        when = "Held from the last zone."
    elif found.seen_s_ago is not None and found.seen_s_ago >= 1:
        when = f"Last seen {found.seen_s_ago:.0f} s ago."
    return {
        "name": finding,
        "mark": MARKS[call.positive],
        "headline": call.headline,
        "tone": colours.of_call(finding, call.positive),
        "flag": f"? {UNCERTAIN}" if call.uncertain else "",
        "message": f"{when} {call.message} {found.estimate}".strip(),
        "basis": f"{point.describe(finding, trace.rate)} · model {version}",
        "run": found.run,
        "needed": found.needed,
        "trace": trace_data(finding, trace, point.t),
    }
