"""What the models make of one clip at given thresholds, for a clinician to confirm or correct."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lungline.core.clinical.boxes import Detection
from lungline.core.clinical.calls import Call, call
from lungline.core.clinical.exam import BLines, Sign, ZoneReading
from lungline.core.clinical.findings import MODELLED, Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace

from .analysis import Analysis
from .lines import estimate_burden
from .rib_spaces import LineCount, count_lines


@dataclass(frozen=True, eq=False)
class ModelReading:
    """`override` counts the frames that the view check refused."""

    analysis: Analysis
    points: Mapping[Finding, OperatingPoint]
    override: bool = False

    @cached_property
    def traces(self) -> dict[Finding, Trace]:
        return {finding: self.analysis.trace(finding, self.override) for finding in MODELLED}

    @cached_property
    def calls(self) -> dict[Finding, Call]:
        return {f: call(f, trace, self.points[f]) for f, trace in self.traces.items()}

    @cached_property
    def count(self) -> LineCount | None:
        """An estimate, from the runs that made the clip positive."""
        in_run = np.zeros(len(self.analysis), bool)
        for run in self.calls[Finding.B_LINES].runs:
            in_run[run.first : run.last + 1] = True
        t = self.points[Finding.B_LINES].t
        totals = estimate_burden(self.analysis, t, override=self.override).counts * in_run
        return count_lines(self.analysis.line_profile, totals)

    @property
    def b_lines(self) -> BLines | None:
        """A B-line clip is not yet a positive zone. None when there is no call, or no count."""
        if self.calls[Finding.B_LINES].positive is False:
            return BLines.NONE
        return self.count.b_lines if self.count else None

    @property
    def count_text(self) -> str:
        """The estimate for a clip with B-lines; otherwise nothing."""
        if not self.calls[Finding.B_LINES].positive:
            return ""
        return f"Estimate: {self.count}." if self.count else "The lines could not be counted."

    def basis(self, finding: Finding) -> str:
        thresholds = self.points[finding].describe(finding, self.analysis.distinct_fps)
        return f"Model {self.analysis.versions[finding]} · {thresholds}"

    def reaches(self, finding: Finding, frame: int) -> bool:
        return bool(self.traces[finding].p[frame] >= self.points[finding].t)

    @cached_property
    def boxes(self) -> dict[int, list[Detection]]:
        """By frame. They belong to the positive frames of a positive clip (Kessler et al.)."""
        finding = Finding.CONSOLIDATION
        by_frame: dict[int, list[Detection]] = {}
        for found in self.analysis.boxes:
            if self.calls[finding].positive and self.reaches(finding, found.frame):
                by_frame.setdefault(found.frame, []).append(found)
        return by_frame

    def key_frame(self, finding: Finding) -> int:
        """The frame with the best evidence or, in a negative clip, the one that came closest."""
        if finding is Finding.B_LINES and self.count:
            return self.count.frame
        run, p = self.calls[finding].strongest, np.nan_to_num(self.traces[finding].p, nan=-1)
        if run:
            return run.first + int(p[run.first : run.last + 1].argmax())
        return int(p.argmax()) if p.max() >= 0 else len(p) // 2

    def differences(self, reading: ZoneReading) -> list[Finding]:
        """The findings on which both gave an answer, and not the same one."""
        pairs = {
            Finding.B_LINES: (
                (self.b_lines, reading.b_lines)
                if self.b_lines
                else (self.calls[Finding.B_LINES].positive, reading.shows(Sign.ANY_B_LINES))
            ),
            Finding.CONSOLIDATION: (
                self.calls[Finding.CONSOLIDATION].positive,
                reading.consolidation,
            ),
        }
        return [f for f, answers in pairs.items() if None not in answers and len(set(answers)) > 1]
