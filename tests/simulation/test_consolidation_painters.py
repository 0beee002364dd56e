import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.simulation.consolidation import (
    Consolidation,
    ConsolidationKind,
    draw_consolidation,
)
from lungline.core.simulation.consolidation_mimics import draw_irregular_pleura, draw_rib
from lungline.core.simulation.lung_base import draw_effusion, draw_liver

PLEURA = np.full(100, 0.25, np.float32)
LUNG = np.full((100, 100), 0.5, np.float32)
LUNG[24:26] = 0.9
LUNG.flags.writeable = False
seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
kinds = st.sampled_from(ConsolidationKind)


@given(kinds, st.floats(0.2, 0.5), st.floats(0.1, 0.5), seeds)
def test_the_mask_has_the_size_asked_for_and_hangs_from_the_pleura(kind, width, depth, rng):
    _, mask = draw_consolidation(LUNG, PLEURA, Consolidation(0.5, width, depth, kind), rng)
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    assert rows[0] == 25
    assert len(rows) == pytest.approx(100 * depth, rel=0.15, abs=1)
    assert len(columns) == pytest.approx(100 * width, abs=2.5)


@given(kinds, st.floats(-0.5, 1.5), st.integers(8, 150), st.integers(8, 150), seeds)
def test_any_place_and_image_size_gives_a_picture(kind, u, rows, columns, rng):
    blank, pleura = np.zeros((rows, columns), np.float32), np.full(columns, 0.3)
    image, mask = draw_consolidation(blank, pleura, Consolidation(u, 0.3, 0.9, kind), rng)
    assert (image.dtype, image.shape, mask.shape) == (np.float32, blank.shape, blank.shape)
    assert 0 <= image.min() <= image.max() <= 1


def test_a_lesion_is_dark_and_breaks_the_pleural_line():
    lesion = Consolidation(0.5, 0.3, 0.2, ConsolidationKind.SUBPLEURAL)
    image, mask = draw_consolidation(LUNG, PLEURA, lesion, np.random.default_rng(0))
    assert np.median(image[mask]) < 0.4
    assert image[24:26, 45:55].mean() < 0.6
    assert image[:, :15] == pytest.approx(LUNG[:, :15], abs=1e-3)


def test_the_same_seed_slides_the_same_lesion():
    (_, before), (_, after) = (
        draw_consolidation(LUNG, PLEURA, Consolidation(u, 0.3, 0.3), np.random.default_rng(3))
        for u in (0.4, 0.6)
    )
    assert np.array_equal(np.roll(before, 20, axis=1), after)


@given(seeds)
def test_painters_leave_the_chest_wall_alone(rng):
    for image in (
        draw_consolidation(LUNG, PLEURA, Consolidation(0.5, 0.5, 0.3), rng)[0],
        draw_liver(LUNG, PLEURA, 0.5, rng),
        draw_effusion(LUNG, PLEURA, rng, collapsed_lung=True)[0],
        draw_irregular_pleura(LUNG, PLEURA, 0.5, 0.5, rng),
        draw_rib(LUNG, 0.22, 0.5, 0.2, rng)[0],
    ):
        assert image[:12] == pytest.approx(LUNG[:12], abs=0.01)
        assert np.abs(image[22:] - LUNG[22:]).max() > 0.1


@given(seeds, st.booleans())
def test_only_collapsed_lung_gives_an_effusion_a_mask(rng, collapsed):
    assert draw_effusion(LUNG, PLEURA, rng, collapsed_lung=collapsed)[1].any() == collapsed


def test_a_rib_darkens_what_it_hides():
    image, hidden = draw_rib(LUNG, 0.2, 0.5, 0.3, np.random.default_rng(0))
    assert hidden[60, 50]
    assert not hidden[60, 10]
    assert image[60, 50] < 0.15
