import numpy as np
import pytest

from lungline.core.clinical.trace import Trace
from lungline.core.reports.chart import Axis, Plot, Series, trace_series

PLOT = Plot(Axis("", (0, 10)), Axis(""), left=5, top=20, width=100, height=50)


def test_a_frame_that_was_not_assessed_leaves_a_gap_and_a_lone_one_is_a_dot():
    series = Series([0, 1, 2, 3, 4], [0, 1, np.nan, 0.5, np.nan], "", "red")
    assert list(PLOT.strokes(series)) == [[[5, 70], [15, 20]], [[35, 45]]]


def test_a_frozen_picture_is_not_drawn_as_evidence():
    frames = np.arange(100)
    trace = Trace(frames / 20, np.full(100, 0.9), repeat=(frames > 20) & (frames < 80))
    _, probability = trace_series(trace, 0.5, PLOT.x, "red", "grey")
    assert len(list(PLOT.strokes(probability))) == 2


def test_dashes_lie_on_their_line_and_leave_gaps():
    dashes = np.array(list(PLOT.strokes(Series([0, 10], [0, 1], "", "red", "dashes"))))
    assert dashes[..., 1] == pytest.approx(70 - (dashes[..., 0] - 5) / 2)
    assert (dashes[1:, 0, 0] > dashes[:-1, 1, 0]).all()
    assert 100 < dashes[..., 0].max() <= 105
