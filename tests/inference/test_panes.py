import math

from lungline.core.clinical.findings import Finding
from lungline.core.inference.analysis import FrameResult
from lungline.core.inference.panes import PaneMerger
from lungline.core.inference.views import View

LINES, SOLID = Finding.B_LINES, Finding.CONSOLIDATION


def merged_beside(view):
    panes = {
        0: FrameResult(0, 0.0, False, False, None, View.LUNG, p={LINES: 0.9, SOLID: 0.1}),
        1: FrameResult(0, 0.0, False, False, None, view, p={LINES: 0.2, SOLID: 0.2}),
    }
    return PaneMerger({LINES: 0.5, SOLID: 0.5}).merge(panes).p


def test_one_finding_in_half_the_screen_rules_out_no_other():
    p = merged_beside(View.COLOUR_DOPPLER)
    assert p[LINES] == 0.9
    assert math.isnan(p[SOLID])
    assert merged_beside(View.LUNG) == {LINES: 0.9, SOLID: 0.2}
