"""The clip rules applied to a stream: a finding that stays to be read, then clears."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from lungline.core.clinical.calls import Call
from lungline.core.clinical.findings import Finding
from lungline.core.inference.analysis import Analysis, FrameResult
from lungline.core.inference.assessment import Assessment, Points, assess
from lungline.core.inference.views import View

RECENT_S = 10.0
# With no lung in sight for this long the probe has been lifted, and what follows is another zone.
LIFTED_S = 1.0
# The last zone's finding stays this long after its last frame of lung.
HOLD_S = 4.0
FROZEN_S = 1.0


@dataclass(frozen=True)
class LiveFinding:
    """The call on the zone under the probe, and how near the newest frames are to a positive.

    Attributes:
        run: The newest frames that count toward τ under the finding's rule.
        needed: The run that makes a positive.
        seen_s_ago: How old a positive's newest evidence is.
        held: The call is on a zone that the probe has left.
    """

    call: Call
    run: int
    needed: int
    seen_s_ago: float | None = None
    held: bool = False
    estimate: str = ""


def analysis_of(
    results: Iterable[FrameResult], findings: Iterable[Finding], partial: str | None = None
) -> Analysis:
    versions = dict.fromkeys(findings, "")
    return Analysis.from_results(list(results), versions, partial=partial, located=False)


class Findings:
    """Follows a stream's results. The call covers the present zone's last ten seconds."""

    def __init__(self) -> None:
        self.recent: deque[FrameResult] = deque()
        self._zone: deque[FrameResult] = deque()
        self._lost: deque[int] = deque()
        self._lung_at = self._moved_at = -np.inf
        self._gap_while_frozen = False

    @property
    def is_frozen(self) -> bool:
        return bool(self.recent) and self.recent[-1].time_s - self._moved_at >= FROZEN_S

    @property
    def is_lifted(self) -> bool:
        return bool(self.recent) and self.recent[-1].time_s - self._lung_at >= LIFTED_S

    def next_zone(self) -> None:
        self._zone.clear()
        self._lost.clear()

    def add(self, result: FrameResult, lost: int = 0) -> None:
        """Take the next result; `lost` frames were dropped just before it."""
        now = result.time_s
        if result.view is View.LUNG:
            if self.is_lifted:
                self.next_zone()
            self._lung_at = now
        elif now - self._lung_at >= HOLD_S:
            self.next_zone()
        if not result.repeat:
            self._moved_at = now
        self.recent.append(result)
        while now - self.recent[0].time_s > RECENT_S:
            self.recent.popleft()

        # A frozen picture or a lifted probe adds nothing, so what was seen before it stays.
        if self.is_frozen or self.is_lifted:
            self._gap_while_frozen |= result.after_gap
            return
        self._zone.append(replace(result, after_gap=True) if self._gap_while_frozen else result)
        self._lost.append(lost)
        self._gap_while_frozen = False
        while now - self._zone[0].time_s > RECENT_S:
            self._zone.popleft()
            self._lost.popleft()

    def read(self, points: Points, partial: str | None = None) -> dict[Finding, LiveFinding]:
        """With a `partial` source, as with a partial file, there is no negative."""
        if sum(self._lost) > len(self._zone):
            partial = partial or "most frames were dropped"
        zone = assess(analysis_of(self._zone, points, partial), points)
        return {finding: self._as_of_now(zone, finding) for finding in points}

    def _as_of_now(self, zone: Assessment, finding: Finding) -> LiveFinding:
        trace, point, found = zone.traces[finding], zone.points[finding], zone.calls[finding]
        # A file with one distinct frame is judged as a still. A stream must show τ of them.
        if trace.rate is None:
            return LiveFinding(Call(finding, None, None, self._why_no_call()), 0, point.tau)
        needed = int(finding.rule.frames_needed(trace, point.tau))
        run = 0 if self.is_lifted else int(finding.rule.tallies(trace, point.t)[-1])
        seen_at = self._zone[found.runs[-1].last].time_s if found.runs else None
        age_s = None if seen_at is None else self.recent[-1].time_s - seen_at
        return LiveFinding(found, run, needed, age_s, self.is_lifted, zone.estimate(finding))

    def _why_no_call(self) -> str:
        if not self.recent:
            return "Finding the beam."
        if (view := self.recent[-1].view) is not View.LUNG:
            return f"{view.reason[0].upper()}{view.reason[1:]}."
        return "The picture is frozen." if self.is_frozen else "Waiting for a moving picture."
