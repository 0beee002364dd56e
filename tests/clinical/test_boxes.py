import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.clinical.boxes import Box

spans = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)


@given(spans, spans, spans, spans)
def test_iou_is_the_share_of_pixels_in_common(x, y, other_x, other_y):
    boxes, masks = [], np.zeros((2, 20, 20), bool)
    for mask, ((x0, x1), (y0, y1)) in zip(masks, [(x, y), (other_x, other_y)], strict=True):
        mask[y0:y1, x0:x1] = True
        boxes.append(Box(x0 / 20, y0 / 20, x1 / 20, y1 / 20))
    assert boxes[0].iou(boxes[1]) == pytest.approx(masks.all(0).sum() / masks.any(0).sum())


@pytest.mark.parametrize("edges", [(0.5, 0, 0.5, 1), (-0.1, 0, 1, 1), (0, 0, 1, np.nan)])
def test_a_box_needs_an_area_inside_the_picture(edges):
    with pytest.raises(ValueError, match="needs an area"):
        Box(*edges)


def test_clipping_keeps_the_part_inside_the_picture():
    assert Box.clipped(-1, 0.5, 0.5, 2) == Box(0, 0.5, 0.5, 1)
    assert Box.clipped(1.1, 0, 1.5, 1) is None


def test_size_follows_each_side_of_the_picture():
    assert Box(0.1, 0.2, 0.4, 0.5).size_mm((400, 200), 0.25) == pytest.approx((30, 15))
