"""One finding's probability over a clip's frames: all that a clip rule may look at."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

# A picture held for longer than this is a frozen scanner, not a slow one, and shows no more lung.
LONGEST_FRAME_S = 0.25


class Counted(NamedTuple):
    """The frames that count toward τ: every one but the repeats."""

    frame: NDArray[np.intp]
    time_s: NDArray[np.float64]
    p: NDArray[np.float64]
    after_gap: NDArray[np.bool_]


@dataclass(frozen=True, eq=False, init=False)
class Trace:
    """Frame probabilities with their timing.

    `p` is NaN where a frame is not assessable, and `reason` is the commonest cause of that.
    `repeat` marks frames that only repeat the one before, `after_gap` those that follow dropped
    frames. `partial` says why the clip's end is missing. `fps` is the source's stated rate, for
    display only: the rules go by `time_s`, so a trace read from a table gives the same call.
    """

    time_s: NDArray[np.float64]
    p: NDArray[np.float64]
    repeat: NDArray[np.bool_]
    after_gap: NDArray[np.bool_]
    fps: float | None
    reason: str | None
    partial: str | None

    def __init__(
        self,
        time_s: ArrayLike,
        p: ArrayLike,
        repeat: ArrayLike | None = None,
        after_gap: ArrayLike | None = None,
        fps: float | None = None,
        reason: str | None = None,
        partial: str | None = None,
    ) -> None:
        given = np.asarray(p)
        exact = given.astype(np.float64)
        arrays = {
            "time_s": np.asarray(time_s, np.float64).round(6),
            # float32's 0.7 is 0.69999999, which would miss t = 0.7 and print as noise.
            "p": exact.round(6) if given.dtype == np.float32 else exact,
            "repeat": _flags(repeat, len(exact)),
            "after_gap": _flags(after_gap, len(exact)),
        }
        for name, values in arrays.items():
            if values.shape != (len(exact),):
                raise ValueError(f"{name} must have one value for each of {len(exact)} frames")
        arrays["repeat"][:1] = False  # A stream's window may open in the middle of a repeat.
        for values in arrays.values():
            values.flags.writeable = False
        vars(self).update(arrays, fps=fps, reason=reason, partial=partial)

    def __len__(self) -> int:
        return len(self.p)

    @cached_property
    def counted(self) -> Counted:
        """The distinct frames. A gap just before a repeat passes to the next distinct frame."""
        if not self.repeat.any():
            return Counted(np.arange(len(self)), self.time_s, self.p, self.after_gap)
        frame = np.flatnonzero(~self.repeat)
        after_gap = np.diff(np.cumsum(self.after_gap)[frame], prepend=0) > 0
        return Counted(frame, self.time_s[frame], self.p[frame], after_gap)

    @property
    def frozen(self) -> NDArray[np.bool_]:
        """The repeats of a picture that was held for longer than a slow scanner would."""
        first = self.counted.frame
        last = np.append(first[1:], len(self))[: len(first)] - 1
        is_held = self.time_s[last] - self.time_s[first] >= LONGEST_FRAME_S
        return self.repeat & np.repeat(is_held, last - first + 1)

    @property
    def is_still(self) -> bool:
        """Whether this is a still image or a wholly frozen clip."""
        return len(self.counted.frame) == 1

    @cached_property
    def rate(self) -> float | None:
        """Distinct frames a second, leaving frozen stretches and dropped frames out."""
        _, time_s, _, after_gap = self.counted
        steps = time_s[1:] - time_s[:-1]
        moving = steps[(steps <= LONGEST_FRAME_S) & ~after_gap[1:]]
        total_s = float(moving.sum())
        if total_s > 0:
            return round(len(moving) / total_s, 2)
        return 1 / LONGEST_FRAME_S if len(steps) else None

    @property
    def distinct_fps(self) -> float | None:
        """The rate that turns τ into a time: repeats do not count. None if `fps` is unknown."""
        return self.fps and (self.rate or self.fps)

    @cached_property
    def lung_s(self) -> float:
        """Seconds of moving, assessable lung."""
        frames = np.count_nonzero(~np.isnan(self.counted.p))
        return frames / self.rate if self.rate else 0.0

    @cached_property
    def lung_share(self) -> float:
        """The share of the clip's frames that are assessable."""
        return np.count_nonzero(~np.isnan(self.p)) / len(self) if len(self) else 0.0


def _flags(values: ArrayLike | None, frames: int) -> NDArray[np.bool_]:
    return np.zeros(frames, bool) if values is None else np.array(values, bool)
