"""Follow a hand-held camera by the lettering and corners around the scan, which do not move."""

from collections.abc import Sequence

import cv2
import numpy as np

from lungline.core.media.beam import Beam

MIN_LANDMARKS = 5
# In pixels: how far a landmark may disagree with the rest, and the least that counts as a move.
AGREEMENT, AT_REST = 1.5, 0.25
# How sharp a corner must be, which a camera's noise is not.
MIN_CORNER = 4e-4
# From pixel edges in the picture to pixel centres in the picture at half size.
_SMALL = np.array([[0.5, 0, -0.5], [0, 0.5, -0.5], [0, 0, 1]])


class Shake:
    """The camera's movement since it took the grey picture `first`.

    Attributes:
        pose: The affine matrix from `first` to the latest picture; None while it has not moved.
        lost: It has moved, and the landmarks could not be found in the latest picture.
    """

    def __init__(self, first: np.ndarray, beams: Sequence[Beam]) -> None:
        self.rewind()
        self._first = _halved(first)
        outside = np.ones(self._first.shape, np.uint8)
        for beam in beams:
            cv2.fillPoly(outside, [(beam.outline() / 2).astype(np.int32)], (0,))
        distance = cv2.distanceTransform(outside, cv2.DIST_L2, 3)
        sharp = (cv2.cornerMinEigenVal(self._first, 5) > MIN_CORNER) & (distance > 7)
        found = cv2.goodFeaturesToTrack(self._first, 200, 0.003, 7, None, sharp.view(np.uint8), 5)
        marks = np.zeros((0, 2), np.float32) if found is None else found.reshape(-1, 2)
        # The nearest are on the screen. The room behind it moves differently.
        marks = marks[np.argsort(distance[tuple(marks.T[::-1].astype(int))])]
        # A few are taken from each direction, so that a scrolling ECG cannot outvote the rest.
        across, down = (marks - beams[0].outline().mean(axis=0) / 2).T
        direction = np.round(np.arctan2(down, across) / (np.pi / 4)) % 8
        self._landmarks = np.vstack([marks[direction == each][:5] for each in range(8)])

    def rewind(self) -> None:
        self.pose: np.ndarray | None = None
        self.lost = False
        self._matrix = np.eye(3)

    def follow(self, grey: np.ndarray) -> "Shake":
        if len(self._landmarks) < MIN_LANDMARKS:
            return self
        marks = self._landmarks
        expected = cv2.transform(marks[None], self._matrix[:2])[0]
        found, seen, _ = cv2.calcOpticalFlowPyrLK(
            self._first,
            _halved(grey),
            marks,
            expected.copy(),
            winSize=(13, 13),
            maxLevel=2,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        kept = seen.ravel() > 0
        self.lost = self.pose is not None
        if kept.sum() < MIN_LANDMARKS:
            return self
        # In a recording that was not filmed, whatever is not being redrawn stays exactly put.
        if np.count_nonzero(np.abs(found - marks)[kept].max(axis=1) < 0.02) >= MIN_LANDMARKS:
            self.rewind()
            return self
        matrix, agree = cv2.estimateAffinePartial2D(
            marks[kept], found[kept], ransacReprojThreshold=AGREEMENT / 2
        )
        if matrix is None or agree.sum() < max(MIN_LANDMARKS, 0.3 * len(marks)):
            return self
        self.lost = False
        if 2 * np.abs(cv2.transform(marks[None], matrix)[0] - expected).max() > AT_REST:
            self._matrix[:2] = matrix
            self.pose = (np.linalg.inv(_SMALL) @ self._matrix @ _SMALL)[:2]
        return self

    def undo(self, picture: np.ndarray) -> np.ndarray:
        """The latest picture, as the camera would have taken it had it kept still."""
        if self.pose is None:
            return picture
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = picture.shape[1], picture.shape[0]
        return cv2.warpAffine(picture, self.pose, size, None, flags, cv2.BORDER_REPLICATE)


def _halved(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
