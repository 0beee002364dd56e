import numpy as np
import pytest

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.trace import Trace
from lungline.core.inference.classifier import logistic
from lungline.core.training.shared.calibration import RAW_SLOPE, calibrate


def raw_trace(logits):
    return Trace(np.arange(len(logits)) / 20, logistic(RAW_SLOPE * np.asarray(logits, float)))


def test_it_recovers_the_true_log_odds_whatever_the_prevalence():
    # Unit normals with means 2 and 4 have log odds of 2x - 6.
    rng = np.random.default_rng(0)
    labels = np.arange(3000) % 4 > 0
    traces = [raw_trace([x] * 4) for x in rng.normal(2 + 2 * labels)]
    fitted = calibrate(Finding.B_LINES, traces, labels, (2, 3))
    assert (fitted.slope, fitted.offset) == pytest.approx((2, -6), rel=0.1)
    assert fitted.point.t == pytest.approx(0.5, abs=0.06)
    assert fitted.point.tau == 2


def test_tau_is_the_shortest_that_sees_through_flicker():
    flicker, finding = [-2, 4, 4, -2, -2, -2], [-2, 3, 3, 3, 3, -2]
    traces = [raw_trace(flicker)] * 5 + [raw_trace(finding)] * 5
    assert calibrate(Finding.B_LINES, traces, [False] * 5 + [True] * 5, (2, 3, 4)).point.tau == 3


def test_a_network_worse_than_chance_is_not_turned_upside_down():
    traces = [raw_trace([x] * 3) for x in range(10)]
    fitted = calibrate(Finding.B_LINES, traces, [True] * 5 + [False] * 5, (2,))
    assert fitted.slope > 0
