"""A live M-mode strip: one beam line across the pleura, against time."""

import cv2
import numpy as np

from lungline.core.inference.analysis import FrameResult
from lungline.core.inference.chest import pleura_point
from lungline.core.inference.lines import PLEURA
from lungline.core.inference.views import View

STRIP_S = 4.0
COLUMNS, ROWS = 240, 128
# The strip reaches this many times as deep as the pleura, so the wall is above and the lung below.
REACH, LEAST_REACH = 2.2, 0.3
# Moving the line makes still lung look as if it slid, so it stays until the pleura has left it.
PLEURA_GONE_S, LEAST_PLEURA = 1.0, 0.05 * 255


class MModeStrip:
    """Follows one stream.

    Attributes:
        image: Grey levels as (depth, time), with the newest at the right.
        line: Its two ends, as fractions of the picture. None until there is a pleural line.
    """

    def __init__(self) -> None:
        self.image = np.zeros((ROWS, COLUMNS), np.uint8)
        self.line: list[list[float]] | None = None
        self._u = self._reach = 0.0
        self._pleura_s = -np.inf
        self._column = 0

    def add(self, grey: np.ndarray, result: FrameResult, *, frozen: bool) -> None:
        """A frozen picture would draw the barcode of still lung, so it draws nothing."""
        before, self._column = self._column, round(result.time_s * COLUMNS / STRIP_S)
        beam, profile = result.beam, result.line_profile
        if frozen:
            return
        steps = min(self._column - before, COLUMNS)
        self.image = np.roll(self.image, -steps, axis=1)
        newest = self.image[:, COLUMNS - steps :]
        newest[:] = 0
        if beam is None or profile is None or result.view is not View.LUNG:
            self.line = None
            return
        if self._reach and profile[int(self._u * len(profile)), PLEURA] >= LEAST_PLEURA:
            self._pleura_s = result.time_s if self.line else self._pleura_s
        if result.time_s - self._pleura_s > PLEURA_GONE_S and (point := pleura_point(profile)):
            self._u, self._reach = point[0], float(np.clip(REACH * point[1], LEAST_REACH, 1))
            self._pleura_s, self.image[:] = result.time_s, 0
        if not self._reach:
            return
        x, y = beam.to_picture(self._u, self._reach * (np.arange(ROWS)[:, None] + 0.5) / ROWS)
        self.line = (np.hstack([x, y])[[0, -1]] / beam.size).round(4).tolist()
        across, down = ((each - 0.5).astype(np.float32) for each in (x, y))
        # Dropped frames stay black: drawn out, the next one would look like stillness too.
        newest[:, -1 if result.after_gap else 0 :] = cv2.remap(grey, across, down, cv2.INTER_LINEAR)
