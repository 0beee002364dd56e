"""The clip rules applied to a stream: a finding that stays to be read, then clears."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

import numpy as np

from lungline.core.clinical.calls import Call
from lungline.core.clinical.findings import Finding
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.assessment import Assessment, Points, assess
from lungline.core.inference.views import View

from .quality import Advice
from .recording import Shot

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
    shots: Iterable[Shot],
    findings: Iterable[Finding],
    partial: str | None = None,
    covers: Mapping[Finding, str] | None = None,
) -> Analysis:
    results, versions = [shot.result for shot in shots], dict.fromkeys(findings, "")
    return Analysis.from_results(results, versions, partial=partial, covers=covers, located=False)


def why_partial(shots: Sequence[Shot], partial: str | None = None) -> str | None:
    """Why these frames, like a partial file, give no negative. `partial` is the source's reason."""
    is_sparse = sum(shot.lost for shot in shots) > len(shots)
    return partial or ("most frames were dropped" if is_sparse else None)


class Findings:
    """Follows a stream's frames. The call covers `zone`, the present zone's last ten seconds."""

    def __init__(self, covers: Mapping[Finding, str] | None = None) -> None:
        self._covers = covers
        self.recent: deque[Shot] = deque()
        self.zone: tuple[Shot, ...] = ()
        self._lung_at = self._moved_at = self._cleared_at = -np.inf
        self._gap_while_frozen = False

    @property
    def is_frozen(self) -> bool:
        return bool(self.recent) and self.recent[-1].time_s - self._moved_at >= FROZEN_S

    @property
    def is_lifted(self) -> bool:
        return bool(self.recent) and self.recent[-1].time_s - self._lung_at >= LIFTED_S

    @property
    def stretch(self) -> tuple[Shot, ...]:
        """The frames behind the call. With no call, those that the view check is refusing, which a
        clinician may want all the same."""

        def is_refused(shot: Shot) -> bool:
            is_new = shot.time_s > max(self._lung_at, self._cleared_at)
            return is_new and shot.advice is not Advice.NO_CONTACT

        return self.zone or tuple(takewhile(is_refused, reversed(self.recent)))[::-1]

    def next_zone(self) -> None:
        self.zone, self._cleared_at = (), self.recent[-1].time_s if self.recent else -np.inf

    def keep_only(self, shots: Sequence[Shot]) -> None:
        self.zone = tuple(shots)

    def add(self, shot: Shot) -> None:
        now, result = shot.time_s, shot.result
        if result.view is View.LUNG:
            if self.is_lifted:
                self.zone = ()
            self._lung_at = now
        elif now - self._lung_at >= HOLD_S:
            self.zone = ()
        if not result.repeat:
            self._moved_at = now
        self.recent.append(shot)
        while now - self.recent[0].time_s > RECENT_S:
            self.recent.popleft()

        # A frozen picture or a lifted probe adds nothing, so what was seen before it stays.
        if self.is_frozen or self.is_lifted:
            self._gap_while_frozen |= result.after_gap
            return
        if self._gap_while_frozen:
            shot, self._gap_while_frozen = (
                replace(shot, result=replace(result, after_gap=True)),
                False,
            )
        self.zone = (*dropwhile(lambda old: now - old.time_s > RECENT_S, self.zone), shot)

    def read(self, points: Points, partial: str | None = None) -> dict[Finding, LiveFinding]:
        """With a `partial` source, as with a partial file, there is no negative."""
        partial = why_partial(self.zone, partial)
        zone = assess(analysis_of(self.zone, points, partial, self._covers), points)
        return {finding: self._as_of_now(zone, finding) for finding in points}

    def _as_of_now(self, zone: Assessment, finding: Finding) -> LiveFinding:
        trace, point, found = zone.traces[finding], zone.points[finding], zone.calls[finding]
        # A file with one distinct frame is judged as a still. A stream must show τ of them.
        if trace.rate is None:
            return LiveFinding(Call(finding, None, None, self._why_no_call()), 0, point.tau)
        needed = int(finding.rule.frames_needed(trace, point.tau))
        run = 0 if self.is_lifted else int(finding.rule.tallies(trace, point.t)[-1])
        seen_at = self.zone[found.runs[-1].last].time_s if found.runs else None
        age_s = None if seen_at is None else self.recent[-1].time_s - seen_at
        return LiveFinding(found, run, needed, age_s, self.is_lifted, zone.estimate(finding))

    def _why_no_call(self) -> str:
        if not self.recent:
            return "Finding the beam."
        if (view := self.recent[-1].result.view) is not View.LUNG:
            return f"{view.reason[0].upper()}{view.reason[1:]}."
        return "The picture is frozen." if self.is_frozen else "Waiting for a moving picture."
