"""Clips whose analyses are chosen by the test, so that no model's numbers are pinned."""

import numpy as np

from lungline.core.clinical.findings import MODELLED
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.inference.analysis import Analysis, FrameResult
from lungline.core.inference.lines import CENTRE, COVER, DEPTH, PLEURA
from lungline.core.inference.views import View
from lungline.core.media.beam import Beam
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
    p = np.broadcast_to(p_b_lines, FRAMES)
    profiles = np.broadcast_to(profile() if profiles is None else profiles, (FRAMES, 48, 4))
    views = [View(code) for code in np.broadcast_to(view, FRAMES)]
    maps = np.zeros((2, 6, 6), np.uint8)
    results = [
        FrameResult(
            i, i / 20, False, False, FAN, views[i], p[i], p_consolidation, maps, maps[0], lines
        )
        for i, lines in enumerate(profiles)
    ]
    return Analysis.from_results(results, versions, fps=20.0)
