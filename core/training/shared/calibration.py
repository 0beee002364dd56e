"""From a network's raw output to calibrated probabilities and default thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from lungline.core.clinical.calls import clip_score
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace
from lungline.core.evaluation.statistics import auc
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.card import Card
from lungline.core.inference.classifier import logistic

# Networks are first served with this gentle slope, so that no probability rounds to 0 or 1.
RAW_SLOPE = 0.25
# A longer τ misses fleeting findings, so it must earn its place by this much AUC.
TAU_MARGIN = 0.003


@dataclass(frozen=True)
class Calibration:
    """Platt scaling of the logit, and the thresholds that go with it."""

    slope: float
    offset: float
    point: OperatingPoint

    def apply(self, raw: np.ndarray) -> np.ndarray:
        return logistic(self.slope * _logit(raw) + self.offset)

    def on_analysis(self, raw: Analysis, finding: Finding) -> Analysis:
        return replace(raw, p={**raw.p, finding: self.apply(raw.p[finding]).astype(np.float32)})

    def on_card(self, card: Card) -> Card:
        head = replace(card.head, slope=self.slope, offset=self.offset)
        return replace(card, head=head, t=self.point.t, tau=self.point.tau)


def calibrate(
    finding: Finding,
    raw: Sequence[Trace],
    labels: Sequence[bool],
    taus: Sequence[int],
    weights: np.ndarray | None = None,
    alarm_cost: float = 1.0,
) -> Calibration:
    """Choose τ by AUC, scale clip scores to probabilities, then choose t by Youden's index.

    Labels are per clip, so it is a clip's score that is calibrated. Both classes weigh the same:
    a probability assumes an even chance beforehand, whatever the cohort's own prevalence.
    `weights` says how much each clip counts within its class, and `alarm_cost` how many misses a
    false alarm is worth when t is chosen.
    """
    truth = np.array(labels)
    scores = {tau: np.array([clip_score(finding, t, tau) or 0 for t in raw]) for tau in taus}
    areas = {tau: auc(truth, scores[tau]) for tau in taus}
    tau = min(tau for tau in taus if areas[tau] >= max(areas.values()) - TAU_MARGIN)

    scored = scores[tau] > 0
    logits, truth = _logit(scores[tau][scored]), truth[scored]
    weights = np.ones(len(truth)) if weights is None else weights[scored]
    weights = weights / np.where(truth, weights[truth].sum(), weights[~truth].sum())
    spread = max(float(logits.std()), 1e-3)
    fitted = LogisticRegression().fit(logits[:, None] / spread, truth, weights / weights.mean())
    # A network no better than chance gets a nearly flat scale, never a reversed one.
    slope = round(max(float(fitted.coef_[0, 0]), 0.05) / spread, 5)
    middle = float(logits.mean())
    at_middle = float(fitted.decision_function([[middle / spread]])[0])
    offset = round(at_middle - slope * middle, 5)

    # Counting each clip softly keeps t from chasing the few clips nearest to it.
    t = np.arange(0.2, 0.801, 0.01)
    reached = logistic((slope * logits + offset - np.log(t / (1 - t))[:, None]) / 0.4)
    youden = reached @ np.where(truth, weights, -alarm_cost * weights)
    return Calibration(slope, offset, OperatingPoint(round(float(t[youden.argmax()]), 2), tau))


def _logit(raw: np.ndarray) -> np.ndarray:
    p = np.clip(raw.astype(np.float64), 1e-7, 1 - 1e-7)
    return np.asarray(np.log(p / (1 - p)) / RAW_SLOPE)
