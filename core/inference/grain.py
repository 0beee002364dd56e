"""Tells echoes from graphics, such as a patient form or a capture card's "no signal" screen.

Echoes vary in every direction, everywhere. Flat fills, ramps, bars and the edges of boxes vary in
one at most, even through a camera's noise. They give a network so little to go on that its answer
is a toss-up, and the rows of a form can pass for A-lines.
"""

import cv2
import numpy as np

# A washed-out scan can have little grain too. So a picture without marks must have almost none to
# be refused, and more is asked the more lettering it had: for 0, 5 and 10% of the beam.
_LEAST_GRAIN = ((0.0, 0.05, 0.1), (0.002, 0.0105, 0.013))
_LIT_LEVEL = 12
_SIZE = (48, 48)
_NEARBY = np.ones((5, 5), np.uint8)
_SATURATED = 245
# Keeps the specks on a black screen from counting as strong grain.
_DARK_LEVEL = 10
_SMOOTHEST_SHARE = 0.3
# Change along the wall's rows, as a share of that between them. Simulated M-mode that the network
# took for lung had up to 0.21, and the 12 public linear lung files have 0.44 or more.
_LEVEL_WALL = 0.24


def is_sweep(sample: np.ndarray) -> bool:
    """Whether a grey sample's top is ruled in level lines, as the still chest wall is in M-mode."""
    wall = sample[: len(sample) * 3 // 10, 4:-4]
    steps = cv2.absdiff(wall[:, 12:], wall[:, :-12]), cv2.absdiff(wall[2:], wall[:-2])
    # Each row's median, which passes over the gap where the sweep is being written.
    along, down = (np.sort(s, kind="stable")[:, s.shape[1] // 2].mean() for s in steps)
    return bool(along < _LEVEL_WALL * down)


def is_graphics(sample: np.ndarray, erased: float = 0.0) -> bool:
    """Whether a grey sample of the beam shows no scan. `erased` is the share that was marks."""
    if erased and erased > np.count_nonzero(sample > _LIT_LEVEL) / sample.size:
        return True  # Words on a black screen.
    return bool(_grain(sample) < np.interp(erased, *_LEAST_GRAIN))


def _grain(sample: np.ndarray) -> float:
    """How much the smoother of a grey sample's bright parts vary, as a share of their brightness.

    Each place is measured in the direction in which it varies least.
    """
    small = cv2.resize(sample, _SIZE, interpolation=cv2.INTER_AREA)
    soft = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0.6)
    # The stepped edge of a cut-off fan is no grain.
    bright = (soft > soft.max() / 3) & (small < _SATURATED) & (cv2.erode(small, _NEARBY) > 0)
    least = (cv2.cornerMinEigenVal(soft, 2) / (soft + _DARK_LEVEL) ** 2)[bright]
    if not least.size:
        return 0.0
    rank = int(_SMOOTHEST_SHARE * least.size)
    return float(np.sqrt(max(np.partition(least, rank)[rank], 0)))
