"""Clips whose analyses are chosen by the test, so that no model's numbers are pinned."""

import numpy as np

from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.inference.analysis import Analysis, FrameResult
from lungline.core.inference.lines import CENTRE, COVER, DEPTH, PLEURA
from lungline.core.inference.views import View
from lungline.core.media.beam import Beam
from tests.findings import MODELLED
from tests.store.made import SIDE

POINTS = dict.fromkeys(MODELLED, OperatingPoint(0.5, 3))
FRAMES = 16
FAN = Beam.fan((SIDE, SIDE), apex=(48, -10), half_angle_rad=0.45, near=30, far=100)


def profile(lines=(), ribs=(), band=()):
    """One frame's 48 beam lines, with B-lines centred on some and ribs' shadows on others."""
    values = np.zeros((48, 4), np.uint8)
    values[:, PLEURA], values[:, DEPTH] = 255, 60
    values[list(ribs), PLEURA] = 0
    values[list(lines), CENTRE] = values[[*lines, *band], COVER] = 255
    return values


def analysis_of(versions, p_b_lines, profiles=None, p_consolidation=0.1, view=View.LUNG):
    """`FRAMES` frames at 20 fps. Give one value for them all, or one for each."""
    both = np.broadcast_arrays(p_b_lines, p_consolidation, np.empty(FRAMES))[:2]
    p = [{"b_lines": b, "consolidation": c} for b, c in zip(*both, strict=True)]
    profiles = np.broadcast_to(profile() if profiles is None else profiles, (FRAMES, 48, 4))
    views = [View(code) for code in np.broadcast_to(view, FRAMES)]
    maps = dict.fromkeys(["a_lines", "b_lines", "consolidation"], np.zeros((6, 6), np.uint8))
    results = [
        FrameResult(i, i / 20, False, False, FAN, views[i], p[i], maps, lines)
        for i, lines in enumerate(profiles)
    ]
    return Analysis.from_results(results, versions, fps=20.0)
