from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lungline.core.media.beam import BeamKind
from lungline.core.simulation.chest.cases import Condition
from lungline.core.simulation.chest.chest import Layer
from lungline.core.simulation.chest.painter import paint, paint_on


@cache
def many(case):
    rng = np.random.default_rng(0)
    return [paint(rng, case=case) for _ in range(40)]


def level(painted, where):
    return painted.frame[where].mean() if where.any() else np.nan


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.sampled_from(Condition),
    st.sampled_from(BeamKind),
    st.integers(48, 128),
)
@pytest.mark.filterwarnings("error")
def test_every_picture_has_a_truth_that_agrees_with_its_masks(seed, case, kind, size):
    painted = paint(np.random.default_rng(seed), size, case=case, kind=kind)
    truth, masks = painted.truth, painted.truth.masks
    assert painted.frame.shape == painted.recent.shape == masks.shape[:2] == (size, size)
    assert painted.frame.std() > 1
    # A place is one thing at most. Only the lines lie over others.
    things = [Layer.SHADOW, Layer.CONSOLIDATION, Layer.FLUID, Layer.ORGAN]
    assert masks.min() >= 0
    assert masks[..., things].sum(axis=2).max() < 1.3
    assert (truth.line_count > 0) == (truth.pleura_share > 0) == bool(truth.lines)
    assert not truth.lines or masks[..., Layer.B_LINES].any()
    if case in (Condition.CLEAR, Condition.NOT_LUNG):
        assert not masks[..., [Layer.B_LINES, Layer.CONSOLIDATION, Layer.FLUID]].any()
        assert truth.aeration == 0
    assert case is not Condition.NOT_LUNG or not truth.is_lung


def test_a_seed_is_a_picture():
    first, again, other = (paint(np.random.default_rng(seed)).frame for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("case", "shown"),
    [
        (Condition.CLEAR, "is_lung"),
        (Condition.B_LINES, "line_count"),
        (Condition.WHITE_LUNG, "confluent"),
        (Condition.SUBPLEURAL, "consolidation_cm"),
        (Condition.CONSOLIDATION, "consolidation_cm"),
        (Condition.EFFUSION, "effusion_cm"),
    ],
)
def test_ribs_seldom_hide_what_a_case_is_for(case, shown):
    assert np.mean([bool(getattr(painted.truth, shown)) for painted in many(case)]) > 0.8


def test_fluid_comes_with_and_without_collapsed_lung():
    assert 0.2 < np.mean([p.truth.consolidation_cm > 0 for p in many(Condition.EFFUSION)]) < 0.8


@pytest.mark.parametrize(
    ("case", "part", "times"),
    [
        (Condition.B_LINES, Layer.B_LINES, 1.5),
        (Condition.CLEAR, Layer.PLEURA, 2),
        (Condition.CLEAR, Layer.A_LINES, 1.3),
    ],
)
def test_masks_lie_on_what_they_name(case, part, times):
    ratios = [
        level(p, p.truth.masks[..., part] > 0.7) / level(p, p.truth.masks.max(axis=2) < 0.1)
        for p in many(case)
    ]
    assert np.nanmedian(ratios) > times


def test_fluid_is_darker_than_the_wall():
    ratios = [
        level(p, p.truth.masks[..., Layer.FLUID] > 0.7)
        / level(p, p.truth.masks[..., Layer.WALL] > 0.7)
        for p in many(Condition.EFFUSION)
    ]
    assert np.nanmedian(ratios) < 0.4


def test_a_real_wall_replaces_the_drawn_one():
    half_dark = np.tile(np.repeat(np.uint8([10, 200]), 48), (96, 1))
    painted = paint(
        np.random.default_rng(0), case=Condition.CLEAR, kind=BeamKind.LINEAR, wall=half_dark
    )
    darker, brighter = sorted(painted.frame[4:12, at : at + 20].mean() for at in (20, 56))
    assert brighter > 3 * darker


@pytest.mark.parametrize(
    "case", [Condition.B_LINES, Condition.WHITE_LUNG, Condition.SUBPLEURAL, Condition.EFFUSION]
)
def test_painting_on_a_frame_keeps_its_wall_and_its_cut_corners(case):
    rng = np.random.default_rng(0)
    frame = rng.integers(50, 70, (96, 96), np.uint8)
    window = np.ones(frame.shape, bool)
    window[70:, :15] = False
    frame *= window
    painted = paint_on(
        rng, frame, frame, np.full(96, 0.35), case=case, kind=BeamKind.CONVEX, window=window
    )
    change = np.abs(painted.frame.astype(int) - frame)
    assert change[:24].max() <= 1
    assert change[painted.truth.masks[..., Layer.B_LINES :].max(axis=2) > 0.7].mean() > 4
    assert not painted.frame[~window].any()
    assert not painted.truth.masks[~window].any()
