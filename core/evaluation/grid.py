"""Exact counts of true and false positives at every t and τ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lungline.core.clinical.rules import NEVER

from .cohort import Cohort

# Divided, not stepped, so that each is the very number that "0.07" is read as.
THRESHOLDS = np.arange(1, 100) / 100
GRID_COLUMNS = ("t", "tau", "sensitivity", "specificity", "tp", "fp", "fn", "tn", "too_short")


@dataclass(frozen=True, eq=False)
class Grid:
    """`tp` and `fp` have a row for each τ from 1 and a column for each of `THRESHOLDS`.

    `too_short` counts, for each τ, the clips that cannot reach it.
    """

    tp: NDArray[np.intp]
    fp: NDArray[np.intp]
    positives: int
    negatives: int
    too_short: NDArray[np.intp]

    @classmethod
    def of(cls, cohort: Cohort, chosen: NDArray[np.bool_] | slice = slice(None)) -> "Grid":
        """The grid of a cohort, or of the chosen clips in it."""
        scores, truth = cohort.scores[chosen], cohort.truth[chosen]
        return cls(
            count_reaching(scores[truth], THRESHOLDS),
            count_reaching(scores[~truth], THRESHOLDS),
            int(truth.sum()),
            int((~truth).sum()),
            np.count_nonzero(scores == NEVER, axis=0),
        )

    @property
    def sensitivity(self) -> NDArray[np.float64]:
        return self.tp / self.positives

    @property
    def specificity(self) -> NDArray[np.float64]:
        return (self.negatives - self.fp) / self.negatives

    def rows(self) -> Iterator[dict[str, float]]:
        """The rows of grid.csv."""
        for column, t in enumerate(THRESHOLDS.tolist()):
            counts = (self.tp[:, column], self.fp[:, column], self.too_short)
            for tau, (tp, fp, too_short) in enumerate(np.transpose(counts).tolist(), 1):
                fn, tn = self.positives - tp, self.negatives - fp
                shares = tp / self.positives, tn / self.negatives
                values = (t, tau, *shares, tp, fp, fn, tn, too_short)
                yield dict(zip(GRID_COLUMNS, values, strict=True))


def count_reaching(scores: NDArray[np.float64], t: NDArray[np.float64]) -> NDArray[np.intp]:
    """How many clips score at or above each threshold (columns), at each τ (rows)."""
    return np.array([len(column) - np.searchsorted(np.sort(column), t) for column in scores.T])
