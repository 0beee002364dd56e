"""What the scan area network is shown, and what it answers. Training comes through here too."""

from dataclasses import dataclass

import cv2
import numpy as np

from lungline.core.media.beam import Window
from lungline.core.media.frame import resize

SIDE = 128
CELLS = 32
SHAPE = (SIDE, SIDE, 3)
# A close look takes in this much around a scan, as a share of its longer side.
MARGIN = 0.1

# The network's channels. For each cell: is it in a scan; if that is upright, the cell's beam
# coordinates; the offsets to that scan's bounds; its quarter turns; was it filmed by a camera.
INSIDE, PLACE, BOUNDS, TURNS, FILMED = 0, slice(1, 3), slice(3, 7), slice(7, 11), 11
CHANNELS = 12

_STEPS = (np.arange(CELLS, dtype=np.float32) + 0.5) / CELLS
# (x, y) of each cell's centre in the square, from 0 to 1.
CENTRES = np.dstack(np.meshgrid(_STEPS, _STEPS))


@dataclass(frozen=True)
class Sight:
    """A part of a picture, centred in the network's square.

    Attributes:
        image: The network's input.
        origin: The square's top left corner in the picture.
        side: The square's side in picture pixels.
    """

    image: np.ndarray
    origin: np.ndarray
    side: float

    @classmethod
    def of(cls, grey: np.ndarray, box: Window | None = None) -> "Sight":
        height, width = grey.shape
        x0, y0, x1, y1 = (round(edge) for edge in box or (0, 0, width, height))
        side = max(x1 - x0, y1 - y0)
        # Even sizes leave equal borders, so that a mirrored picture is a mirrored input.
        across, down = (2 * max(1, round(SIDE / 2 * n / side)) for n in (x1 - x0, y1 - y0))
        levels = resize(grey[y0:y1, x0:x1], (across, down)).astype(np.float32)
        darkest, brightest = np.sort(levels[::3, ::3], axis=None)[[0, -1 - levels.size // 900]]
        levels = np.maximum(levels - darkest, 0) / max(brightest - darkest, 24)
        # The beam's edge can be a step of two grey levels, so faint detail is raised.
        detail = np.tanh(30 * (levels - cv2.blur(levels, (5, 5))))
        left, top = (SIDE - across) // 2, (SIDE - down) // 2
        image = np.zeros(SHAPE, np.float32)
        image[top : top + down, left : left + across] = cv2.merge(
            [2 * np.sqrt(np.minimum(levels, 1.5)), detail, np.ones_like(levels)]
        )
        return cls(image, np.array([x0 + x1 - side, y0 + y1 - side]) / 2, side)

    def to_picture(self, places: np.ndarray) -> np.ndarray:
        """(..., 2) places in the square, as picture pixels."""
        return np.asarray(self.origin + self.side * places)


def surroundings(bounds: np.ndarray, limits: Window, margin: float = MARGIN) -> Window:
    """What a close look at a scan with these (x0, y0, x1, y1) takes in."""
    reach = margin * max(bounds[2:] - bounds[:2]) + 2
    x0, y0, x1, y1 = np.clip(
        bounds + reach * np.array([-1, -1, 1, 1]), limits[:2] * 2, limits[2:] * 2
    )
    return x0, y0, x1, y1
