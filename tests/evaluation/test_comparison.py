"""Two models on the same patients."""

import numpy as np
import pytest

from lungline.core.evaluation.comparison import compare


def cohort(rng, patients, right_before, right_after):
    """Three clips a patient, which mostly share their label and their luck."""
    names = np.repeat(np.arange(patients), 3)
    truth = names % 2 == 0

    def calls(share):
        luck = np.where(
            rng.random(len(names)) < 0.7, rng.random(patients)[names], rng.random(len(names))
        )
        return truth == (luck < share)

    return names.astype(str), truth, calls(right_before), calls(right_after)


@pytest.mark.parametrize("patients", [10, 20, 100])
@pytest.mark.parametrize(("before", "after"), [(0.7, 0.7), (0.95, 0.95), (0.7, 0.95)])
def test_the_interval_holds_its_level(patients, before, after):
    rng = np.random.default_rng(0)
    gains = [compare(*cohort(rng, patients, before, after)).gain for _ in range(300)]
    assert np.mean([gain.low <= after - before <= gain.high for gain in gains]) >= 0.92


@pytest.mark.parametrize("right", [0.5, 0.8, 0.95])
def test_the_interval_against_chance_holds_its_level_with_the_fewest_patients(right):
    rng = np.random.default_rng(0)
    drawn = (cohort(rng, 10, 0, right) for _ in range(300))
    gains = [compare(names, truth, None, after).gain for names, truth, _, after in drawn]
    assert np.mean([gain.low <= right - 0.5 <= gain.high for gain in gains]) >= 0.92


@pytest.mark.parametrize(
    ("patients", "before", "after", "advice"),
    [
        (7, 0, 1, "from 1 more patient with the finding and 2 more patients without"),
        (12, 0.75, 0.95, "more patients would show it"),
        (80, 0.6, 0.95, "supports using it"),
        (80, 0.95, 0.6, "not recommended"),
    ],
)
def test_switching_is_advised_only_on_evidence(patients, before, after, advice):
    result = compare(*cohort(np.random.default_rng(1), patients, before, after))
    assert advice in result.advice
    assert result.is_better == ("supports" in advice)


def test_always_saying_no_is_no_gain_however_rare_the_finding():
    truth = np.arange(100) < 6
    assert compare(list(map(str, range(100))), truth, None, [False] * 100).gain.value == 0
