"""The small part of the player's data that follows the thresholds.

The browser gets the clip rule's results, never the rule.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lungline.core.clinical.calls import Call, call
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.lines import estimate_burden


def verdicts(
    analysis: Analysis | None,
    points: Mapping[Finding, OperatingPoint],
    counted: Mapping[Finding, Trace],
    override: bool,
) -> dict[str, Any]:
    """The traces with their runs, and the frames that get a heatmap, B-line marks and boxes."""
    traces = {f: analysis.trace(f, override) for f in points} if analysis else {}
    traces |= {finding: trace for finding, trace in counted.items() if finding in points}
    calls = {finding: call(finding, trace, points[finding]) for finding, trace in traces.items()}
    shown: dict[str, Any] = {"traces": [_trace(traces[f], calls[f], points[f]) for f in traces]}
    if analysis is None:
        return shown
    scored = analysis.scored
    shown["assessed"] = scored & (analysis.assessable | override)
    if point := points.get(Finding.B_LINES):
        burden = estimate_burden(analysis, point.t, override=override)
        shown["lineCounts"] = burden.counts.astype(np.uint8)
        shown["pleuralPercent"] = (100 * burden.shares).round().astype(np.uint8)
    # The cascade's third step: boxes belong to the positive frames of a positive clip.
    if Finding.CONSOLIDATION in calls and calls[Finding.CONSOLIDATION].positive:
        shown["boxFrames"] = traces[Finding.CONSOLIDATION].p >= points[Finding.CONSOLIDATION].t
    return shown


def _trace(trace: Trace, verdict: Call, point: OperatingPoint) -> dict[str, Any]:
    finding, run = verdict.finding, verdict.strongest
    title = f"Probability of {finding.noun}"
    return {
        "finding": finding,
        "label": finding.label,
        "title": title,
        "description": f"{title}. {verdict.message}",
        "colour": finding.colour,
        "t": round(point.t, 3),
        "timeS": trace.time_s,
        "p": trace.p.astype(np.float32),
        "above": trace.p >= point.t,
        "repeat": trace.repeat,
        "runs": [(run.first, run.last) for run in verdict.runs],
        "strongest": run and run.first + int(np.nanargmax(trace.p[run.first : run.last + 1])),
    }
