import csv
import io
import math

import pytest

from lungline.core.workflows.teaching.progress import WINDOW, over_time, results_csv, standing
from tests.teaching.answers import answered


def test_learner_and_model_are_counted_against_the_reference():
    now = standing(
        [
            answered(1, True, True, model_call=False),
            answered(2, False, True, model_call=False),
            answered(3, True, True, model_call=True),
            answered(4, True, False, model_call=False),
        ]
    )
    assert now.learner.sensitivity.value == pytest.approx(2 / 3)
    assert now.learner.specificity.value == 0
    assert now.model.sensitivity.value == pytest.approx(1 / 3)
    assert now.model.specificity.value == 1
    assert now.model.specificity.low < 0.25


def test_a_second_look_does_not_repair_a_miss():
    assert standing([answered(1, False), answered(1, seen_before=True)]).learner.sensitivity[0] == 0


def test_a_clip_with_no_fair_model_call_counts_for_the_learner_alone():
    now = standing([answered(1, model_call=None)])
    assert now.learner.sensitivity.value == 1
    assert math.isnan(now.model.sensitivity.value)


def test_early_mistakes_leave_the_curve():
    answers = [answered(n, n >= 5) for n in range(5 + WINDOW)]
    curve = [then.learner.sensitivity.value for then in over_time(answers)]
    assert (curve[4], curve[9], curve[-1]) == (0, 0.5, 1)


def test_the_export_names_clips_and_keeps_formulas_as_text():
    answers = [answered("abc", False, learner="=1+1"), answered(7, model_call=None)]
    table = results_csv(answers, {"abc": "ward/é.mp4"}).decode("utf-8-sig")
    real, simulated = csv.DictReader(io.StringIO(table))
    assert (real["learner"], real["clip"], real["correct"]) == ("'=1+1", "ward/é.mp4", "0")
    assert (simulated["clip"], simulated["model_call"], simulated["tau"]) == (
        "simulated-7",
        "",
        "3",
    )
