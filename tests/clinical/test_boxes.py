import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungline.core.clinical.boxes import Box, BoxLabel, Detection, link_boxes
from lungline.core.clinical.calls import call
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.linked_call import linked_track
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace

LEFT, RIGHT = Box(0.1, 0.2, 0.4, 0.5), Box(0.6, 0.2, 0.9, 0.5)
TIME_S = np.arange(200) / 20
spans = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)


def lesions(frames, box=LEFT):
    return [Detection(frame, BoxLabel.CONSOLIDATION, box, 0.5) for frame in frames]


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
    assert LEFT.size_mm((400, 200), 0.25) == pytest.approx((30, 15))


def test_a_lesion_that_returns_after_a_breath_is_one_track():
    (track,) = link_boxes(lesions([0, 1, 2, 60, 61]), TIME_S)
    assert [detection.frame for detection in track.detections] == [0, 1, 2, 60, 61]


def test_another_place_label_or_time_starts_another_track():
    pleura = Detection(1, BoxLabel.PLEURAL_LINE, LEFT)
    tracks = link_boxes([*lesions([0, 2, 150]), *lesions([1], RIGHT), pleura], TIME_S)
    assert sorted([d.frame for d in track.detections] for track in tracks) == [
        [0, 2],
        [1],
        [1],
        [150],
    ]


def test_a_track_follows_a_sliding_lesion():
    sliding = [lesions([i], Box(i / 20, 0.2, i / 20 + 0.3, 0.5))[0] for i in range(12)]
    assert len(link_boxes(sliding, TIME_S)) == 1


def glimpses(p):
    """Six frames at the top of each of two breaths, too far apart to share a window."""
    frames = [*range(6), *range(70, 76)]
    probabilities = np.zeros(len(TIME_S))
    probabilities[frames] = p
    return Trace(TIME_S, probabilities), frames


def test_linking_recovers_glimpses_at_one_place_that_counting_misses():
    trace, frames = glimpses(0.9)
    point = OperatingPoint(0.5, 10)
    assert call(Finding.CONSOLIDATION, trace, point).positive is False
    assert len(linked_track(trace, lesions(frames), point).detections) == len(frames)
    assert not linked_track(trace, lesions(frames[:6]) + lesions(frames[6:], RIGHT), point)


def test_linking_needs_one_frame_that_reaches_t():
    trace, frames = glimpses(0.4)
    assert not linked_track(trace, lesions(frames), OperatingPoint(0.5, 10))
