from dataclasses import replace

import numpy as np
import pytest

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.clinical.exam import BLines, ZoneReading
from lungline.core.clinical.findings import MODELLED, Finding
from lungline.core.inference.model_reading import ModelReading
from lungline.core.inference.views import View
from tests.reports.exams import FRAMES, POINTS, analysis_of, profile

VERSIONS = dict.fromkeys(MODELLED, "test")


def read(p, profiles=None, override=False, **more):
    return ModelReading(analysis_of(VERSIONS, p, profiles, **more), POINTS, override)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (profile([20]), BLines.FEW),
        (profile([10, 20, 30]), BLines.MANY),
        (profile([10, 14, 30, 34], ribs=range(19, 26)), BLines.FEW),
        (profile([10, 14, 30], ribs=[22]), BLines.MANY),
        (profile([20], band=range(12, 30)), BLines.MANY),
        (profile(), None),
    ],
    ids=["one line", "three", "two a side of a rib", "a nick is no rib", "confluent", "unmarked"],
)
def test_a_b_line_clip_is_a_positive_zone_only_with_three_in_one_rib_space(lines, expected):
    model = read(0.9, lines)
    assert model.calls[Finding.B_LINES].positive
    assert model.b_lines is expected


def test_one_frame_is_enough_and_is_the_key_frame_but_frames_do_not_add_up():
    profiles = np.array([profile([2 * frame + 3, 40]) for frame in range(FRAMES)])
    assert read(0.9, profiles).b_lines is BLines.FEW
    profiles[9] = profile([10, 20, 30])
    model = read(0.9, profiles)
    assert (model.b_lines, model.key_frame(Finding.B_LINES)) == (BLines.MANY, 9)


def test_lines_count_only_within_a_run_that_meets_the_clip_rule():
    p = np.full(FRAMES, 0.1)
    p[9] = 0.9
    assert read(p, profile([10, 20, 30])).b_lines is BLines.NONE


def test_a_refused_clip_gets_no_suggestion_unless_the_view_check_is_overridden():
    lines = profile([10, 20, 30])
    assert read(0.9, lines, view=View.OTHER_ORGAN).b_lines is None
    assert read(0.9, lines, override=True, view=View.OTHER_ORGAN).b_lines is BLines.MANY


def test_boxes_go_on_the_positive_frames_of_a_positive_clip_alone():
    boxes = tuple(Detection(i, BoxLabel.CONSOLIDATION, Box(0, 0, 1, 1)) for i in range(FRAMES))

    def boxed(positive_frames):
        p = np.where(np.arange(FRAMES) < positive_frames, 0.9, 0.1)
        analysis = replace(read(0.1, p_consolidation=p).analysis, boxes=boxes)
        return list(ModelReading(analysis, POINTS).boxes)

    assert boxed(4) == [0, 1, 2, 3]
    assert boxed(2) == []


def test_a_clinician_differs_only_where_both_gave_an_answer():
    model = read(0.9, profile([20]))
    assert model.differences(ZoneReading("Ada", BLines.FEW, False)) == []
    assert model.differences(ZoneReading("Ada", effusion=True)) == []
    assert model.differences(ZoneReading("Ada", BLines.MANY, True)) == list(MODELLED)
    assert read(0.9).differences(ZoneReading("Ada", BLines.NONE)) == [Finding.B_LINES]
