import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lungline.core.inference.lines import CENTRE, COVER, DEPTH, PLEURA, count_frames, marks


def profile(*spans):
    """A pleura over beam lines 4 to 43, with a B-line on each (first, last) span."""
    values = np.zeros((48, 4), np.uint8)
    values[4:44, PLEURA], values[:, DEPTH] = 255, 51
    for first, last in spans:
        values[first : last + 1, COVER] = 255
        values[(first + last) // 2, CENTRE] = 255
    return values


def count(profiles):
    return count_frames(np.array(profiles)).of_clip(np.ones(len(profiles)))


def test_a_mark_has_its_lines_place_width_and_start():
    (mark,) = marks(profile((22, 24)))
    assert (mark.u, mark.width, mark.top_v) == pytest.approx((23.5 / 48, 3 / 48, 0.2))


def test_touching_lines_share_their_band():
    assert [mark.width * 48 for mark in marks(profile((10, 12), (13, 15)))] == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("spans", "grade"),
    [
        ([(10, 12), (20, 22)], "(mild)"),
        ([(10, 12), (20, 22), (30, 32)], "(moderate)"),
        ([(8, 30)], "(severe)"),
    ],
)
def test_grades_follow_the_paper(spans, grade):
    assert str(count([profile(*spans)] * 5)).endswith(grade)


def test_one_odd_frame_does_not_raise_the_count():
    frames = [profile((10, 12))] * 5 + [profile((10, 12), (20, 22), (30, 32))]
    assert count(frames).lines == 1


def test_a_band_is_confluent_only_if_its_lines_do_not_explain_its_width():
    assert not count([profile((10, 15), (16, 21))]).confluent
    assert count([profile((10, 21))]).confluent
    assert count([profile((36, 47))]).confluent


@given(arrays(np.uint8, (48, 4), fill=st.nothing()))
def test_no_profile_counts_more_lines_than_it_marks_within_the_beam(values):
    found = marks(values)
    assert len(found) >= count_frames(values[None]).lines[0] >= min(len(found), 1)
    assert all(0 < mark.u < 1 and mark.width > 0 for mark in found)
    assert sum(mark.width for mark in found) <= 1 + 1e-9
