"""Finds the pleural line in a real frame, so that a painter knows where to start."""

from dataclasses import dataclass

import cv2
import numpy as np

from lungline.core.simulation.texture import centres


@dataclass(frozen=True)
class Pleura:
    """Per column: the line's depth (0 to 1), and how plainly it shows (0 to 1)."""

    depth: np.ndarray
    visible: np.ndarray

    def pick(self, rng: np.random.Generator) -> float:
        """A position across the beam, favouring where the line is plain."""
        weights = self.visible.astype(np.float64) ** 2 + 1e-9
        return float(rng.choice(centres(len(weights)), p=weights / weights.sum()))


def find_pleura(image: np.ndarray) -> Pleura:
    """Follow the brightest unbroken near-horizontal ridge; `image` is in beam coordinates."""
    rows, columns = image.shape
    image = image.astype(np.float32)
    fine = cv2.GaussianBlur(image, (0, 0), sigmaX=columns / 64, sigmaY=rows / 128)
    ridge = np.maximum(fine - cv2.blur(fine, (1, rows // 8 | 1)), 0)
    # Skin and fascia are ridges too, but shallower; A-lines are deeper and fainter.
    prior = np.interp(centres(rows), [0, 0.05, 0.14, 0.35, 0.7], [0.25, 0.5, 1, 1, 0])
    merit = np.sqrt(ridge) * fine * prior[:, None].astype(np.float32)

    total = merit.T.copy()
    reach = np.ones((1, 3), np.uint8)
    for column in range(1, columns):
        total[column] += cv2.dilate(total[column - 1][None], reach)[0]
    path = np.empty(columns, int)
    path[-1] = total[-1].argmax()
    for column in range(columns - 2, -1, -1):
        low = max(path[column + 1] - 1, 0)
        path[column] = low + total[column, low : path[column + 1] + 2].argmax()

    def smoothed(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values.astype(np.float32)[None], (0, 0), columns / 64)[0]

    # Lung glows beneath the pleura, where a rib casts a shadow.
    glow = cv2.blur(fine, (1, rows // 5 | 1))[
        np.minimum(path + rows // 6, rows - 1), range(columns)
    ]
    strength = smoothed(np.sqrt(np.maximum(merit[path, range(columns)] * glow, 0)))
    return Pleura(smoothed(centres(rows)[path]), strength / max(strength.max(), 1e-6))
