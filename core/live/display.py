"""What the viewer chooses, and what the viewer is shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace
from lungline.core.inference.analysis import FrameResult
from lungline.core.inference.lines import marks
from lungline.core.inference.views import View
from lungline.core.reports import colours
from lungline.core.reports.overlay import draw_overlay

from .findings import LiveFinding


class Heat(StrEnum):
    """Whose heatmap lies on the picture."""

    B_LINES = "B-lines"
    A_LINES = "A-lines"
    CONSOLIDATION = "Consolidation"
    OFF = "Off"


@dataclass(frozen=True)
class Settings:
    """Everything that may change while a stream runs without running a model again."""

    points: Mapping[Finding, OperatingPoint]
    heat: Heat = Heat.B_LINES
    opacity: float = 0.35  # faint enough to steer the probe by the anatomy beneath


@dataclass(frozen=True, eq=False)
class Display:
    """One moment of a stream.

    Attributes:
        index: The frame that `jpeg` shows, with its overlay.
        notice: Why the picture is not being judged as it moves, if it is not.
        traces: The last ten seconds.
        delay_s: From a frame's arrival to its finished overlay, over the last second.
    """

    index: int
    jpeg: bytes
    notice: str | None
    settings: Settings
    findings: Mapping[Finding, LiveFinding]
    traces: Mapping[Finding, Trace]
    scored: int
    dropped: int
    fps: float
    delay_s: float


def annotate(
    pixels: np.ndarray,
    result: FrameResult,
    settings: Settings,
    findings: Mapping[Finding, LiveFinding],
) -> np.ndarray:
    """The picture with its heatmap, and with marks and boxes where the thresholds call for them."""
    if result.view is not View.LUNG:
        return pixels

    def reaches(finding: Finding) -> bool:
        p = round(float(result.p.get(finding, 0)), 6)
        return finding in findings and p >= settings.points[finding].t

    # Kessler et al., step 3: boxes go on the positive frames of a positive video alone.
    boxed = reaches(Finding.CONSOLIDATION) and findings[Finding.CONSOLIDATION].call.positive
    a_map, b_map = result.maps.get("a_lines"), result.maps.get("b_lines")
    heatmap, colour = {
        Heat.B_LINES: (b_map, colours.B_LINES),
        Heat.A_LINES: (a_map, colours.NOT_DETECTED),
        Heat.CONSOLIDATION: (result.maps.get("consolidation"), colours.CONSOLIDATION),
        Heat.OFF: (None, ""),
    }[settings.heat]
    return draw_overlay(
        pixels,
        result.beam,
        heatmap,
        marks(result.line_profile) if reaches(Finding.B_LINES) else (),
        result.boxes if boxed else (),
        settings.opacity,
        colour=colour,
    )
