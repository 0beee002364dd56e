import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.inference.lines import marks
from lungline.core.simulation.b_lines import BLine, draw_b_lines
from lungline.core.simulation.texture import centres
from lungline.core.training.b_lines.examples import paint_example
from lungline.core.training.shared.augment import augment_real, paper_augmentation
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.pleura import find_pleura


def lung(size=128):
    """A grey lung with its pleura at a quarter of the depth and A-lines beneath."""
    v = centres(size)[:, None] + np.zeros(size, np.float32)
    lines = sum(0.7**n * np.exp(-(((v - n / 4) / 0.012) ** 2)) for n in (1, 2, 3))
    return (0.12 + lines).astype(np.float32)


def test_the_pleura_is_the_first_bright_line():
    assert find_pleura(lung()).depth == pytest.approx(np.full(128, 0.25), abs=0.015)


def test_a_painted_line_runs_from_the_pleura_to_the_bottom_and_touches_nothing_else():
    rng = np.random.default_rng(0)
    change = draw_b_lines(lung(), np.full(128, 0.25), [BLine(0.3, 0.05, 0.6, 0.3)], rng) - lung()
    assert change[-10:].mean(axis=0).argmax() == pytest.approx(0.3 * 128, abs=2)
    assert change[-10:, 38].min() > 0.15
    assert np.abs(change[:28]).max() < 1e-3
    assert np.abs(change[:, 64:]).max() < 1e-3


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([0.0, 1.0]))
def test_an_examples_answers_match_what_was_painted(seed, positive, brightness):
    frames = [np.roll(lung(), shift, axis=0) * 220 * brightness for shift in (0, 1)]
    clip = TrainingClip(None, np.array(frames, np.uint8))
    example = paint_example(clip, seed % 2, positive, 96, np.random.default_rng(seed))
    assert bool(example.lines) == positive
    assert np.isfinite(example.cells).all()
    assert positive or not example.cells[..., 1].any()
    for mark in marks((example.profile * 255).astype(np.uint8)):
        assert min(abs(mark.u - line.u) for line in example.lines) < 1 / 48


@given(st.integers(0, 2**32))
def test_augmentation_keeps_the_lung_in_view(seed):
    rng = np.random.default_rng(seed)
    assert augment_real(lung(), 96, rng).max() > 60
    assert 0.3 < paper_augmentation(lung(), rng).max() <= 1
