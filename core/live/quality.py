"""The quality gauge: whether a frame is worth keeping and, if not, the one thing to fix."""

from collections import deque
from enum import StrEnum

import cv2
import numpy as np

from lungline.core.clinical.trace import LONGEST_FRAME_S
from lungline.core.inference.analysis import FrameResult
from lungline.core.inference.chest import pleura_point
from lungline.core.inference.views import View
from lungline.core.media.area.veil import measure_veil
from lungline.core.media.beam import Beam


class Advice(StrEnum):
    GOOD = "Good picture"
    NO_SCAN = "No scan in the picture"
    NO_CONTACT = "No contact"
    NO_PLEURA = "Pleura not in view"
    TOO_DARK = "Too dark"
    HOLD_STILL = "Hold still"
    GLARE = "Glare on the screen"
    FROZEN = "Unfreeze the scanner"
    OTHER_MODE = "Go back to B-mode"


_BY_VIEW = {
    View.BLANK: Advice.NO_CONTACT,
    View.NO_BEAM: Advice.NO_CONTACT,
    View.NO_CONTACT: Advice.NO_CONTACT,
    View.NOT_ULTRASOUND: Advice.NO_SCAN,
    View.DOUBTFUL_BEAM: Advice.NO_SCAN,
    View.COLOUR_DOPPLER: Advice.OTHER_MODE,
    View.M_MODE: Advice.OTHER_MODE,
}
SIDE = 32
# Grey levels from the darkest echoes to the brightest: in a usable scan, and below a probe in air.
LEAST_CONTRAST, EMPTY_CONTRAST = 35, 8
# The chest wall stays put while the lung breathes, so only the top of the beam tells of the hand.
WALL_ROWS, STILL_S, LEAST_LIKENESS = SIDE // 3, 0.3, 0.75
# Light over the scan, in grey levels, that leaves too little of it; and a reflection that hides it.
MOST_VEIL, MOST_VEILED_SHARE = 110, 0.2
WHITE, MOST_WHITE_SHARE = 245, 0.01
GLARE_EVERY_S = 1.0


class Gauge:
    """Judges one stream's frames, in order."""

    def __init__(self) -> None:
        self._walls: deque[tuple[float, np.ndarray]] = deque()
        self._moved_s = self._glare_s = -np.inf
        self._glares = False

    def read(self, grey: np.ndarray, result: FrameResult) -> Advice:
        if not result.repeat:
            self._moved_s = result.time_s
        beam, advice = result.beam, _BY_VIEW.get(result.view)
        if beam is None:
            return advice or Advice.NO_SCAN
        scan, inside = beam.rectify(grey, (SIDE, SIDE)), beam.coverage((SIDE, SIDE))
        deep = scan[WALL_ROWS:][inside[WALL_ROWS:]]
        is_empty = result.view is not View.LUNG and _contrast(deep) < EMPTY_CONTRAST
        is_moving = self._is_moving(scan[:WALL_ROWS][inside[:WALL_ROWS]], result.time_s)
        if abs(result.time_s - self._glare_s) >= GLARE_EVERY_S:
            self._glares, self._glare_s = _has_glare(grey, beam, scan), result.time_s
        checks = {
            Advice.NO_CONTACT: advice is Advice.NO_CONTACT or is_empty,
            Advice.GLARE: self._glares,
            advice or Advice.GOOD: advice is not None,
            Advice.FROZEN: result.time_s - self._moved_s > LONGEST_FRAME_S,
            Advice.TOO_DARK: _contrast(scan[inside]) < LEAST_CONTRAST,
            Advice.HOLD_STILL: is_moving,
            Advice.NO_PLEURA: not _shows_lung(result),
        }
        return next((each for each, applies in checks.items() if applies), Advice.GOOD)

    def _is_moving(self, wall: np.ndarray, time_s: float) -> bool:
        walls = self._walls
        walls.append((time_s, wall := wall.astype(np.float32)))
        while time_s - walls[0][0] > STILL_S:
            walls.popleft()
        before = walls[0][1]
        if before.shape != wall.shape or not (wall.size and wall.std() and before.std()):
            return False
        return float(np.corrcoef(wall, before)[0, 1]) < LEAST_LIKENESS


def _contrast(levels: np.ndarray) -> int:
    """From nearly the darkest to nearly the brightest, which a veil of light leaves alone."""
    ordered, skipped = np.sort(levels), len(levels) // 50
    return int(ordered[-1 - skipped]) - int(ordered[skipped]) if len(levels) else 0


def _has_glare(grey: np.ndarray, beam: Beam, scan: np.ndarray) -> bool:
    # The pleura and B-lines can be white too, but they are thin.
    white = cv2.erode(scan, np.ones((5, 5), np.uint8)) >= WHITE
    veil = measure_veil(grey, [beam])
    veiled = np.zeros(1) if veil is None else beam.rectify(veil, (SIDE, SIDE)) > MOST_VEIL
    return bool(white.mean() > MOST_WHITE_SHARE or veiled.mean() > MOST_VEILED_SHARE)


def _shows_lung(result: FrameResult) -> bool:
    """Solid lung and fluid take the place of a pleural line, so a likely finding will do."""
    profile = result.line_profile
    has_pleura = profile is None or pleura_point(profile) is not None
    return result.view is View.LUNG and (has_pleura or max(result.p.values()) >= 0.5)
