"""Deals whole patients into folds, for tuning and for training."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .statistics import numbered


def deal_folds(
    patients: Sequence[Hashable], labels: ArrayLike, count: int, seed: int = 0
) -> NDArray[np.intp]:
    """Each clip's fold, from 0. A label of None is unknown.

    Patients are dealt out in order of their share of positive clips, so any two with the same
    kind of clip are enough to leave one of that kind outside every fold. scikit-learn's
    StratifiedGroupKFold promises less, and would double the time that `lungline tune` takes.
    """
    patient, truth = numbered(patients), np.asarray(labels, float)
    known = ~np.isnan(truth)
    with np.errstate(invalid="ignore"):
        share = np.bincount(patient, truth == 1) / np.bincount(patient, known)
    order = np.lexsort((np.random.default_rng(seed).random(len(share)), share))
    return (np.argsort(order) % count)[patient]
