"""B-lines counted as the zone rule counts them: within one rib space, in one frame."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lungline.core.clinical.exam import BLines
from lungline.core.wording import counted

from .lines import COVER, MIN_COVER, PLEURA, marks

# Shares of the beam's width. A shorter break in the pleural line is not a rib's shadow.
RIB_SHADOW = 1 / 16
# A band this wide is several lines that have merged.
CONFLUENT_BAND = 1 / 5


@dataclass(frozen=True)
class LineCount:
    """The fullest rib space of a clip, and the frame that shows it."""

    lines: int
    confluent: bool
    frame: int

    @property
    def b_lines(self) -> BLines:
        return BLines.from_count(self.lines, confluent=self.confluent)

    def __str__(self) -> str:
        if self.confluent:
            return "a confluent band"
        return f"{counted(self.lines, 'line')} in one rib space"


def most_in_one_space(profile: np.ndarray) -> int:
    """The largest number of one frame's lines that have no rib shadow between them."""
    width = len(profile)
    lung = np.flatnonzero((profile[:, COVER] >= MIN_COVER) | (profile[:, PLEURA] >= 128))
    ribs = lung[1:][np.diff(lung) > RIB_SHADOW * width]
    spaces = np.searchsorted(ribs, [line.u * width for line in marks(profile)])
    return int(np.bincount(spaces, minlength=1).max())


def count_lines(profiles: np.ndarray, totals: np.ndarray) -> LineCount | None:
    """The clip's count, or None if no line is marked.

    `totals` has the lines across each whole frame, and zero for a frame that must not count.
    """
    if not totals.any():
        return None
    best = LineCount(0, False, 0)
    for frame in np.argsort(-totals, kind="stable"):
        if totals[frame] <= best.lines:
            break
        if (lines := most_in_one_space(profiles[frame])) > best.lines:
            best = LineCount(lines, False, int(frame))
    covered = profiles[..., COVER] >= MIN_COVER
    stretches = sliding_window_view(covered, round(CONFLUENT_BAND * covered.shape[1]), axis=1)
    banded = np.any(stretches.all(axis=2), axis=1) & (totals > 0)
    if best.b_lines is BLines.FEW and banded.any():
        return LineCount(best.lines, True, int(np.argmax(covered.sum(axis=1) * banded)))
    return best
