import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lungline.core.clinical.findings import Finding
from lungline.core.inference.analysis import Analysis, FrameResult
from lungline.core.inference.lines import (
    CENTRE,
    COVER,
    DEPTH,
    PLEURA,
    Grade,
    estimate_burden,
    marks,
)
from lungline.core.inference.views import View


def profile(*spans):
    """A pleura over beam lines 4 to 43, with a B-line on each (first, last) span."""
    values = np.zeros((48, 4), np.uint8)
    values[4:44, PLEURA], values[:, DEPTH] = 255, 51
    for first, last in spans:
        values[first : last + 1, COVER] = 255
        values[(first + last) // 2, CENTRE] = 255
    return values


def clip(profiles, p=0.9):
    results = [
        FrameResult(i, i / 20, False, False, None, View.LUNG, {"b_lines": p}, line_profile=values)
        for i, values in enumerate(profiles)
    ]
    return Analysis.from_results(results, {Finding.B_LINES: "test"})


def test_a_mark_has_its_lines_place_width_and_start():
    (mark,) = marks(profile((22, 24)))
    assert (mark.u, mark.width, mark.top_v) == pytest.approx((23.5 / 48, 3 / 48, 0.2))


def test_touching_lines_share_their_band():
    assert [mark.width * 48 for mark in marks(profile((10, 12), (13, 15)))] == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("spans", "grade"),
    [
        ([], None),
        ([(10, 12), (20, 22)], Grade.MILD),
        ([(10, 12), (20, 22), (30, 32)], Grade.MODERATE),
        ([(8, 30)], Grade.SEVERE),
    ],
)
def test_grades_follow_the_paper(spans, grade):
    assert estimate_burden(clip([profile(*spans)] * 5), 0.5).grade is grade


def test_one_odd_frame_does_not_raise_the_count():
    frames = [profile((10, 12))] * 5 + [profile((10, 12), (20, 22), (30, 32))]
    assert estimate_burden(clip(frames), 0.5).max_count == 1


def test_frames_below_t_count_for_nothing():
    assert not estimate_burden(clip([profile((10, 12))] * 5, p=0.4), 0.5).counts.any()


@given(arrays(np.uint8, (48, 4), fill=st.nothing()))
def test_any_profile_gives_as_many_marks_as_its_count_within_the_beam(values):
    found = marks(values)
    assert len(found) == estimate_burden(clip([values]), 0.5).counts[0]
    assert all(0 < mark.u < 1 and mark.width > 0 for mark in found)
    assert sum(mark.width for mark in found) <= 1 + 1e-9
