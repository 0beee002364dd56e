"""A line chart's strokes, worked out once for a PDF page and for a video's frame alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lungline.core.clinical.trace import Trace

# As shares of a chart's width.
_DASH, _DASH_AND_GAP = 0.016, 0.036


@dataclass(frozen=True)
class Axis:
    """It runs from the first tick to the last."""

    label: str
    ticks: Sequence[float] = (0, 0.25, 0.5, 0.75, 1)
    form: str = ".0%"

    @classmethod
    def of_time(cls, label: str, last_s: float) -> "Axis":
        """Round numbers that span a clip in at most six steps."""
        span_s = max(last_s, 1.0)
        power = 10 ** math.floor(math.log10(span_s / 6))
        step = next(power * factor for factor in (1, 2, 5, 10) if 6 * power * factor >= span_s)
        return cls(label, (step * np.arange(math.ceil(span_s / step) + 1)).round(3).tolist(), "g")

    def share(self, values: ArrayLike) -> np.ndarray:
        return (np.asarray(values, float) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass(frozen=True)
class Series:
    """A NaN leaves a gap in a line. A series with a name is in the legend."""

    x: ArrayLike
    y: ArrayLike
    name: str
    colour: str
    mark: Literal["line", "dashes", "dots"] = "line"


def trace_series(trace: Trace, t: float, time: Axis, colour: str, muted: str) -> list[Series]:
    """A finding's probability over time, and its threshold. A frozen picture is no evidence."""
    threshold = Series([0, time.ticks[-1]], [t, t], "", muted, "dashes")
    return [threshold, Series(trace.time_s, np.where(trace.frozen, np.nan, trace.p), "", colour)]


class Plot(NamedTuple):
    """Two axes on a rectangle, in the units of whatever it is drawn on."""

    x: Axis
    y: Axis
    left: float
    top: float
    width: float
    height: float

    def across(self, x: ArrayLike) -> np.ndarray:
        return self.left + self.width * self.x.share(x)

    def down(self, y: ArrayLike) -> np.ndarray:
        return self.top + self.height * (1 - self.y.share(y))

    def strokes(self, series: Series) -> Iterator[list[list[float]]]:
        """The corners of each line to draw. A single corner is a dot."""
        return self.through(np.column_stack([self.across(series.x), self.down(series.y)]), series)

    def through(self, points: np.ndarray, series: Series) -> Iterator[list[list[float]]]:
        """Strokes in a series' manner through points that are already placed."""
        for stretch in np.split(points, np.flatnonzero(np.isnan(points).any(axis=1))):
            corners = stretch[~np.isnan(stretch).any(axis=1)]
            if series.mark == "dots" or len(corners) < 2:
                yield from corners[:, None].tolist()
            elif series.mark == "line":
                yield corners.tolist()
            else:
                along = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum()) / self.width
                for start in np.arange(0, along[-1], _DASH_AND_GAP):
                    ends = [np.interp([start, start + _DASH], along, each) for each in corners.T]
                    yield np.transpose(ends).tolist()
