import math

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from lungline.core.evaluation.statistics import (
    Estimate,
    PatientBootstrap,
    auc,
    kappa,
    of_100_clips,
    predictive_values,
    roc,
    wilson,
)


def width(estimate):
    return estimate.high - estimate.low


def metrics_of(tp, fp, fn, tn):
    truth = [1] * tp + [0] * fp + [1] * fn + [0] * tn
    return PatientBootstrap(range(len(truth))).metrics(truth, [1] * (tp + fp) + [0] * (fn + tn))


def test_tied_scores_count_half_and_share_a_point_of_the_curve():
    truth, scores = [1, 1, 0, 0], [0.9, 0.5, 0.5, -1]
    assert auc(truth, scores) == 3.5 / 4
    assert np.transpose(roc(truth, scores)).tolist() == [
        [0, 0, np.inf],
        [0, 0.5, 0.9],
        [0.5, 1, 0.5],
        [1, 1, -1],
    ]


def test_any_statistic_gets_the_interval_that_the_named_ones_do():
    rng = np.random.default_rng(4)
    truth = rng.random(90) < 0.5
    scores, bootstrap = rng.normal(truth, 1), PatientBootstrap(np.arange(90) // 3, resamples=100)
    general = bootstrap.of(lambda rows: auc(*rows.T), np.column_stack([truth, scores]))
    assert general == pytest.approx(bootstrap.auc(truth, scores))


def test_table_4_agrees_with_scikit_learn():
    truth, called = np.random.default_rng(1).random((2, 80)) < 0.4
    ours = PatientBootstrap(np.arange(80) // 4).metrics(truth, called)
    assert ours.accuracy.value == pytest.approx(reference.accuracy_score(truth, called))
    assert ours.precision.value == pytest.approx(reference.precision_score(truth, called))
    assert ours.sensitivity.value == pytest.approx(reference.recall_score(truth, called))
    assert ours.specificity.value == pytest.approx(reference.recall_score(~truth, ~called))
    assert ours.f1.value == pytest.approx(reference.f1_score(truth, called))
    ratios = reference.class_likelihood_ratios(truth, called)
    assert (ours.lr_positive.value, ours.lr_negative.value) == pytest.approx(ratios)


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_wilson_agrees_with_scipy(hits):
    assert wilson(hits / 20, 20) == pytest.approx(
        binomtest(hits, 20).proportion_ci(method="wilson")
    )


def test_copies_of_a_patients_clips_do_not_narrow_the_intervals():
    rng = np.random.default_rng(2)
    truth = np.arange(60) % 2 == 0
    scores = rng.normal(truth, 1)
    once = PatientBootstrap(range(60))
    copies, strangers = PatientBootstrap(np.arange(360) // 6), PatientBootstrap(range(360))
    many = truth.repeat(6), scores.repeat(6)
    assert copies.auc(*many) == pytest.approx(once.auc(truth, scores))
    assert width(strangers.auc(*many)) < width(copies.auc(*many)) / 2
    by_patient, by_clip = (b.metrics(many[0], many[1] > 0.5) for b in (copies, strangers))
    assert width(by_clip.sensitivity) < width(by_patient.sensitivity) / 2


def test_the_interval_covers_the_truth_when_a_patients_clips_are_alike():
    rng = np.random.default_rng(3)
    bootstrap = PatientBootstrap(np.arange(180) // 6, resamples=400)
    covered = 0
    for _ in range(200):
        called = rng.random(180) < rng.beta(1.6, 0.4, 30).repeat(6)
        _, low, high = bootstrap.metrics(np.ones(180), called).sensitivity
        covered += low <= 0.8 <= high
    assert covered >= 180


def test_a_perfect_small_cohort_does_not_claim_certainty():
    perfect = metrics_of(tp=5, fp=0, fn=0, tn=5)
    assert perfect.sensitivity.show() == "100% (57–100%)"
    assert perfect.lr_positive.show(".1f") == "∞ (1.3–∞)"
    assert perfect.lr_negative.high > 0.5
    assert predictive_values(perfect, 0.1)[0].low < 0.2


def test_one_class_or_none_gives_no_figure_rather_than_an_error():
    assert math.isnan(metrics_of(3, 0, 1, 0).specificity.value)
    assert metrics_of(0, 0, 0, 0).sensitivity.show() == "–"
    assert math.isnan(PatientBootstrap("ab").auc([1, 1], [0.2, 0.3]).value)
    assert math.isnan(kappa([1, 1], [1, 1]))


def test_predictive_values_follow_the_prevalence():
    figures = metrics_of(tp=90, fp=20, fn=10, tn=80)
    ppv, npv = predictive_values(figures, 0.1)
    assert (ppv.value, npv.value) == pytest.approx((9 / 27, 72 / 73))
    assert ppv.low < ppv.value < ppv.high
    assert npv.low < npv.value < npv.high
    assert of_100_clips(figures, 0.1) == (9, 18, 1, 72)


def test_one_miss_in_a_thousand_is_not_shown_as_perfect():
    assert Estimate(0.999).show() == "99%"
