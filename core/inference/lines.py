"""Where the B-lines are and how many. These are estimates, learnt from painted lines alone."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from lungline.core.clinical.findings import Finding

if TYPE_CHECKING:
    from .analysis import Analysis

# A line profile gives each beam line four values from 0 to 255: whether a B-line is centred on
# it, whether one covers it, whether the pleura shows on it, and the pleura's depth.
CENTRE, COVER, PLEURA, DEPTH = range(4)
LINE_CHANNELS = 4
MIN_CENTRE = 0.25 * 255
MIN_COVER = 0.4 * 255
# A count must hold for this many distinct frames to stand for the clip.
STEADY_FRAMES = 3


@dataclass(frozen=True)
class LineMark:
    """One B-line in beam coordinates: its middle, its width, and the depth where it starts."""

    u: float
    width: float
    top_v: float


class Grade(StrEnum):
    """Arntfield et al., section 2.1.3."""

    MILD = "mild"  # Fewer than three B-lines.
    MODERATE = "moderate"  # Less than half of the pleural line.
    SEVERE = "severe"  # More than half of it.


@dataclass(frozen=True, eq=False)
class Burden:
    """A clip's B-lines. `counts` and `shares` are per frame, and zero in frames below t."""

    counts: np.ndarray
    shares: np.ndarray
    max_count: int
    pleural_share: float
    grade: Grade | None


def marks(profile: np.ndarray | None) -> list[LineMark]:
    """The lines in one frame's profile, from left to right."""
    if profile is None or not len(profile):
        return []
    columns = len(profile)
    peaks = np.flatnonzero(_peaks(profile))
    gaps = np.concatenate([[-1], np.flatnonzero(profile[:, COVER] < MIN_COVER), [columns]])
    # Lines within one band share it, each up to halfway to its neighbour.
    borders = np.concatenate([[0], (peaks[1:] + peaks[:-1] + 1) / 2, [columns]])
    found = []
    for order, peak in enumerate(peaks):
        after = np.searchsorted(gaps, peak)
        width = min(gaps[after], borders[order + 1]) - max(gaps[after - 1] + 1, borders[order])
        depth = profile[peak, DEPTH] / 255
        found.append(LineMark(float(peak + 0.5) / columns, float(width) / columns, float(depth)))
    return found


def lines_in(analysis: "Analysis", frame: int) -> list[LineMark]:
    return marks(analysis.line_profile[frame])


def pleural_shares(profiles: np.ndarray) -> np.ndarray:
    """The share of the visible pleural line from which B-lines arise, for each profile."""
    covered = profiles[..., COVER] >= MIN_COVER
    pleura = covered | (profiles[..., PLEURA] >= 128)
    return np.asarray(covered.sum(axis=-1) / np.maximum(pleura.sum(axis=-1), 1))


def estimate_burden(analysis: "Analysis", t: float, *, override: bool = False) -> Burden:
    """Count the lines in frames that reach t, and grade the clip by its worst steady frames."""
    shown = (analysis.p[Finding.B_LINES] >= t) & (analysis.assessable | override)
    counts = _peaks(analysis.line_profile).sum(axis=-1) * shown
    shares = pleural_shares(analysis.line_profile) * shown
    distinct = shown & ~analysis.repeat
    if not counts[distinct].any():
        return Burden(counts, shares, 0, 0.0, None)
    rank = -min(STEADY_FRAMES, int(np.count_nonzero(counts[distinct])))
    count, share = int(np.sort(counts[distinct])[rank]), float(np.sort(shares[distinct])[rank])
    # A confluent band counts as one line however wide it is, so the share is asked first.
    grade = Grade.SEVERE if share > 0.5 else Grade.MODERATE if count >= 3 else Grade.MILD
    return Burden(counts, shares, count, share, grade)


def _peaks(profiles: np.ndarray) -> np.ndarray:
    centre = profiles[..., CENTRE].astype(np.int16)
    edged = np.pad(centre, [(0, 0)] * (centre.ndim - 1) + [(1, 1)])
    summit = (centre > edged[..., :-2]) & (centre >= edged[..., 2:])
    return np.asarray(summit & (centre >= MIN_CENTRE) & (profiles[..., COVER] >= MIN_COVER))
