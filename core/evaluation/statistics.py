"""Accuracy figures, with intervals that respect several clips from one patient.

scikit-learn takes a second to import, so it is imported where it is used.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.95
RESAMPLES = 2000
# Fewer patients than this are too few to resample, or to tell much from.
MIN_PATIENTS = 10
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    """A figure with its 95% interval. NaN where the data cannot give one."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def show(self, form: str = ".0%") -> str:
        """As text: "91% (84%–96%)"."""
        interval = self.show_interval(form)
        return f"{show(self.value, form)} ({interval})" if interval else show(self.value, form)

    def show_interval(self, form: str = ".0%") -> str:
        if math.isnan(self.low):
            return ""
        return f"{show(self.low, form).removesuffix('%')}–{show(self.high, form)}"


def show(value: float, form: str = ".0%") -> str:
    """A figure as text. A share that falls short of 100% is never rounded up to it."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞"
    return "99%" if form == ".0%" and 0.99 < value < 1 else format(value, form)


class Confusion(NamedTuple):
    """The four cells of a confusion matrix."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, truth: ArrayLike, called: ArrayLike) -> "Confusion":
        return cls(*_cells(truth, called).sum(axis=0).tolist())


class Metrics(NamedTuple):
    """The first paper's Table 4 without its AUC, and the likelihood ratios."""

    confusion: Confusion
    sensitivity: Estimate
    specificity: Estimate
    accuracy: Estimate
    precision: Estimate
    f1: Estimate
    lr_positive: Estimate
    lr_negative: Estimate


class Roc(NamedTuple):
    """A curve from (0, 0) to (1, 1); `t` is the threshold that gives each point."""

    false_positive_rate: Floats
    sensitivity: Floats
    t: Floats


@dataclass(frozen=True, eq=False)
class PatientBootstrap:
    """Resamples whole patients, so that six clips of one chest do not pass for six people.

    `patients` names each clip's patient. The resamples are drawn once and are the same on
    every run, so an interval moves only when the data or the thresholds do.
    """

    patients: Sequence[Hashable]
    resamples: int = RESAMPLES

    @cached_property
    def patient_of(self) -> NDArray[np.intp]:
        return numbered(self.patients)

    @cached_property
    def count(self) -> int:
        return int(self.patient_of.max(initial=-1)) + 1

    @cached_property
    def _weights(self) -> NDArray[np.float32]:
        """How often each patient (rows) is drawn in each resample (columns)."""
        # Thousands of patients give narrow intervals, which fewer resamples place well enough.
        resamples = min(self.resamples, max(400, 500_000 // max(self.count, 1)))
        rng = np.random.default_rng(0)
        weights = np.empty((resamples, self.count), np.float32)
        for row in weights:
            row[:] = np.bincount(rng.integers(self.count or 1, size=self.count), None, self.count)
        return np.ascontiguousarray(weights.T)

    def metrics(self, truth: ArrayLike, called: ArrayLike) -> Metrics:
        """Every figure that follows from yes-or-no calls."""
        by_patient = np.zeros((self.count, 4), np.float32)
        np.add.at(by_patient, self.patient_of, _cells(truth, called).astype(np.float32))
        confusion = Confusion.of(truth, called)
        # The first row is the cohort itself; the rest are its resamples.
        tp, fp, fn, tn = np.vstack([confusion, self._weights.T @ by_patient]).T
        with np.errstate(divide="ignore", invalid="ignore"):
            sensitivity = self._share(tp / (tp + fn), by_patient[:, [0, 2]])
            specificity = self._share(tn / (tn + fp), by_patient[:, [1, 3]])
            hits, alarms = tp / (tp + fn), fp / (tn + fp)
            lr_positive = self._estimate(hits / alarms)
            lr_negative = self._estimate((1 - hits) / (1 - alarms))
            # An empty cell is empty in every resample, which would claim certainty.
            if 0 in confusion:
                se, sp = np.array(sensitivity), np.array(specificity)
                lr_positive = Estimate(*(se / (1 - sp)).tolist())
                lr_negative = Estimate(*((1 - se) / sp)[[0, 2, 1]].tolist())
            return Metrics(
                confusion,
                sensitivity,
                specificity,
                accuracy=self._share((tp + tn) / (tp + fp + fn + tn), by_patient),
                precision=self._share(tp / (tp + fp), by_patient[:, [0, 1]]),
                f1=self._estimate(2 * tp / (2 * tp + fp + fn)),
                lr_positive=lr_positive,
                lr_negative=lr_negative,
            )

    def share(self, holds: ArrayLike) -> Estimate:
        """The share of clips of which something holds."""
        return self.metrics(np.ones(len(self.patients)), holds).sensitivity

    def of(self, statistic: Callable[[np.ndarray], float], rows: np.ndarray) -> Estimate:
        """Any statistic of `rows`, one for each clip. Slower than the figures named here."""
        times_drawn = self._weights[self.patient_of].T.astype(np.intp)
        resampled = (statistic(rows.repeat(times, axis=0)) for times in times_drawn)
        return self._estimate(np.array([statistic(rows), *resampled], np.float64))

    def auc(self, truth: ArrayLike, scores: ArrayLike) -> Estimate:
        """The area under the ROC curve, with its interval."""
        value = auc(truth, scores)
        if math.isnan(value):
            return Estimate(value)
        positive, ranked = np.asarray(truth, bool), np.asarray(scores, np.float64)
        order = np.argsort(ranked[~positive])
        negatives, negative_patient = ranked[~positive][order], self.patient_of[~positive][order]
        below, up_to = (np.searchsorted(negatives, ranked[positive], s) for s in ("left", "right"))
        drawn = self._weights[self.patient_of[positive]]
        # Row k: how many of the k lowest negatives each resample (columns) holds.
        beaten = np.zeros((len(negatives) + 1, drawn.shape[1]), np.float32)
        np.cumsum(self._weights[negative_patient], axis=0, out=beaten[1:])
        wins = np.einsum("cr,cr->r", drawn, beaten[below] + beaten[up_to], dtype=np.float64) / 2
        with np.errstate(invalid="ignore"):
            areas = wins / drawn.sum(axis=0) / beaten[-1]
        return self._estimate(np.append(value, areas))

    def _estimate(self, values: Floats) -> Estimate:
        """The percentile interval, or none where resampling cannot move the figure."""
        resampled = values[1:][~np.isnan(values[1:])]
        if not len(resampled) or resampled.min() == resampled.max():
            return Estimate(float(values[0]))
        tails = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        return Estimate(float(values[0]), *np.quantile(resampled, tails, method="nearest").tolist())

    def _share(self, values: Floats, clips_by_patient: NDArray[np.float32]) -> Estimate:
        """A proportion's interval, never narrower than Wilson's.

        Resampling twenty hits gives twenty hits every time, so near 0 and 1 it claims too much.
        Where it shows no spread, or has few patients to draw, each patient is worth only one clip.
        """
        value, low, high = self._estimate(values)
        if math.isnan(value):
            return Estimate(value)
        clips = clips_by_patient.sum(axis=1)
        patients = int(np.count_nonzero(clips))
        n = patients if math.isnan(low) or patients < MIN_PATIENTS else int(clips.sum())
        wilson_low, wilson_high = wilson(value, n)
        return Estimate(value, float(np.fmin(low, wilson_low)), float(np.fmax(high, wilson_high)))


def share_of(hits: int, n: int) -> Estimate:
    """A share of independent observations, with Wilson's interval."""
    return Estimate(hits / n, *wilson(hits / n, n)) if n else Estimate(math.nan)


def numbered(patients: Sequence[Hashable]) -> NDArray[np.intp]:
    """Each clip's patient, numbered from 0."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(p, len(numbers)) for p in patients], np.intp)


def wilson(share: float, n: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `n` independent observations.

    SciPy's needs a whole number of hits, and its import would add a third to `lungline tune`.
    """
    centre = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * math.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def roc(truth: ArrayLike, scores: ArrayLike) -> Roc:
    """The curve of `score >= t` for every t. Needs both classes."""
    from sklearn.metrics import roc_curve

    return Roc(*roc_curve(truth, np.asarray(scores, np.float64), drop_intermediate=False))


def auc(truth: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN with one class."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, scores)) if len(np.unique(truth)) == 2 else math.nan


def predictive_values(metrics: Metrics, prevalence: float) -> tuple[Estimate, Estimate]:
    """PPV and NPV by Bayes' rule. Their intervals follow from the likelihood ratios'."""
    odds = prevalence / (1 - prevalence)
    ppv = (1 - 1 / (1 + odds * ratio) for ratio in metrics.lr_positive)
    npv, high, low = (1 / (1 + odds * ratio) for ratio in metrics.lr_negative)
    return Estimate(*ppv), Estimate(npv, low, high)


def of_100_clips(metrics: Metrics, prevalence: float) -> Confusion:
    """What to expect of 100 clips at this prevalence, in whole clips."""
    positives = round(100 * prevalence)
    tp = round(positives * metrics.sensitivity.value)
    tn = round((100 - positives) * metrics.specificity.value)
    return Confusion(tp, 100 - positives - tn, positives - tp, tn)


def kappa(first: Sequence[int], second: Sequence[int]) -> float:
    """Cohen's kappa for two readers' answers on the same clips. NaN if there is only one answer."""
    from sklearn.metrics import cohen_kappa_score

    return float(cohen_kappa_score(first, second)) if len({*first, *second}) > 1 else math.nan


def _cells(truth: ArrayLike, called: ArrayLike) -> NDArray[np.bool_]:
    """Which cell of the confusion matrix each clip (rows) is in."""
    yes, flagged = np.asarray(truth, bool), np.asarray(called, bool)
    return np.stack([yes & flagged, ~yes & flagged, yes & ~flagged, ~yes & ~flagged], axis=1)
