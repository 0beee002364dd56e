import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.clinical.calls import call
from lungline.core.clinical.findings import Finding, not_assessed
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.rules import Consecutive, Derived, InWindow, Step
from lungline.core.clinical.trace import Trace
from lungline.core.errors import LunglineError
from tests.site_finding import HIGH_GAIN


@pytest.mark.parametrize("finding", [*Finding.all(), HIGH_GAIN])
def test_a_declaration_survives_json(finding):
    again = Finding.from_dict(json.loads(json.dumps(finding.to_dict())))
    assert vars(again) == vars(finding)


def test_a_pickled_finding_declares_itself_where_it_arrives():
    assert HIGH_GAIN not in Finding.all()
    assert pickle.loads(pickle.dumps(HIGH_GAIN)) is Finding.named("high_gain")


def test_a_built_in_finding_cannot_be_declared_again():
    assert Finding("b_lines", label="Healthy lung").declare().label == "B-lines"


@pytest.mark.parametrize(
    "changes",
    [
        *({"key": key} for key in ("", "Two words", "../up", "status", "b_lines_score")),
        *({"label": label} for label in ("", "<b>Bold</b>", "[a](b)", "=1+1", "x" * 41)),
        {"colour": "red;}"},
    ],
)
def test_a_declaration_that_would_break_a_table_or_a_page_is_refused(changes):
    with pytest.raises(LunglineError):
        replace(HIGH_GAIN, **changes)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"consolidation": True}, 3),
        ({"consolidation": False, "line_count": 4}, 1),
        ({"consolidation": False, "line_count": 2}, 0),
        ({"line_count": 4}, None),
    ],
)
def test_a_derived_answer_stays_open_while_a_higher_step_is_unknown(answers, expected):
    assert Derived((Step(3, "consolidation"), Step(1, "line_count", 3))).answer(answers) == expected


@given(
    st.sampled_from([Consecutive(), InWindow(seconds=0.5)]),
    st.lists(st.tuples(st.sampled_from([0.1, 0.9, np.nan]), st.booleans()), min_size=2),
    st.integers(1, 6),
)
def test_the_tally_reaches_tau_exactly_when_the_call_is_positive(rule, frames, tau):
    p, gaps = zip(*frames, strict=True)
    trace = Trace(np.arange(len(p)) / 20, p, after_gap=gaps)
    made = call(replace(HIGH_GAIN, rule=rule), trace, OperatingPoint(0.5, tau))
    assert bool(made.positive) == (rule.tallies(trace, 0.5).max() >= rule.frames_needed(trace, tau))


def test_a_finding_with_a_model_is_no_longer_said_to_be_unassessed():
    assert not_assessed([]) == "Effusion, lung sliding and pneumothorax are not assessed."
    assert not_assessed([Finding.EFFUSION]) == "Lung sliding and pneumothorax are not assessed."
    assert not_assessed(["effusion", "sliding"]) == "Pneumothorax is not assessed."
