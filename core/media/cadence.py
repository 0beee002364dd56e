"""The beat that a scanner leaves in a faster recording.

An encoder spreads one new picture over the recorded frames around it, so no single repeat stands
out. The changes still rise and fall at the scanner's rate. Each rate and phase predicts which
recorded frames are new, and the one that best explains the recent changes is believed.
"""

import math

import numpy as np

# A slower scanner's repeats stand out by themselves.
_RATES, _PHASES = (
    grid.ravel() for grid in np.meshgrid(np.arange(14.0, 31), (np.arange(24) + 0.5) / 24)
)
_MEMORY_FRAMES, _LEVEL_FRAMES, _SMEAR_FRAMES, _MIN_FRAMES = 48, 4, 8, 4
# How far, in frames, the count may run ahead of the rate or fall behind it.
_EARLY, _LATE = -0.25, 1.5
# Changes are compared as logarithms, with limits, so that one jolt of the probe settles nothing.
_FLOOR, _MAX_SWING = 0.01, 0.7
# The evidence needed, in standard errors, and by how much new frames must change more. Most
# recordings above this rate are of slower scanners, so they need less.
_FAST_FPS = 45
_NEEDED, _NEEDED_WHEN_FAST = (3.8, 0.3), (1.5, 0.03)
# Where the frames between beats change more than this, the beat is only the encoder's.
_MOST_SMEAR = 0.036


class Cadence:
    """Follows one stream, from its past alone."""

    def __init__(self) -> None:
        self._time_s = 0.0
        self._level: float | None = None
        self._drawn = np.zeros(len(_RATES))
        # Fading sums: of frames, swings, their squares and time; and for each rate and phase, of
        # the frames that it calls new, and of their swings.
        self._sums = np.zeros(4)
        self._smear = self._owed = 0.0
        self._new, self._swing_when_new = np.zeros((2, len(_RATES)))

    def is_new(self, change: float, time_s: float) -> bool | None:
        """Whether the scanner drew again for this frame. None while there is no beat to go by."""
        drawn = np.floor(_RATES * time_s + _PHASES)
        is_new, interval_s = drawn != self._drawn, time_s - self._time_s
        self._drawn, self._time_s = drawn, time_s
        swing = self._swing(math.log(change + _FLOOR))
        keep = 1 - 1 / _MEMORY_FRAMES
        self._sums = keep * self._sums + (1, swing, swing**2, interval_s)
        self._new = keep * self._new + is_new
        self._swing_when_new = keep * self._swing_when_new + is_new * swing

        frames, total, squares, span_s = self._sums.tolist()
        together = self._swing_when_new - self._new * (total / frames)
        spread = self._new * (1 - self._new / frames) + 1e-6
        evidence = together / np.sqrt(spread * (squares - total**2 / frames + 1e-6) / frames)
        best = int(evidence.argmax())
        is_fast = frames > _FAST_FPS * span_s
        sure, contrast = _NEEDED_WHEN_FAST if is_fast else _NEEDED
        is_plain = evidence[best] > sure and together[best] > contrast * spread[best]
        if not is_new[best]:
            self._smear += (change - self._smear) / min(frames / 2 + 0.5, _SMEAR_FRAMES)
        if not is_plain or frames < _MIN_FRAMES or self._smear > _MOST_SMEAR:
            self._owed = 0.0
            return None
        # The best phase shifts as evidence comes in, which must not add or lose frames.
        self._owed += _RATES[best] * min(interval_s, 1 / _RATES[best])
        counts = bool(self._owed > (_EARLY if is_new[best] else _LATE))
        self._owed -= counts
        # In a slow recording the beat may be the echo of a slower one, so it only finds repeats.
        return None if counts and not is_fast else counts

    def _swing(self, level: float) -> float:
        """How far this change is from the last few."""
        usual = level if self._level is None else self._level
        self._level = usual + (level - usual) / _LEVEL_FRAMES
        return min(max(level - self._level, -_MAX_SWING), _MAX_SWING)
