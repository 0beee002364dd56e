"""Step 3 of Kessler et al.'s cascade: boxes around consolidations and the pleural line.

Every cell of the network's grid gives, for each label, a score and its distances to the four
edges of a box. The score is trained toward the IoU that the box achieves.
"""

from functools import lru_cache

import cv2
import numpy as np

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.media.beam import Beam, turned_box

from .bundle import Bundle, BundleError
from .classifier import logistic
from .network import Network

# The analyser boxes the frames whose probability reaches this, before any threshold is known.
MIN_FRAME_PROBABILITY = 0.2
MIN_CONFIDENCE = 0.3
# The classifier already suspects a consolidation, so the best box for one needs less.
MIN_FIRST_CONFIDENCE = {BoxLabel.CONSOLIDATION: 0.1, BoxLabel.PLEURAL_LINE: MIN_CONFIDENCE}
MIN_SHARE_OF_BEST = 0.75
# Two boxes are of one thing when they share more than this of the smaller.
MAX_OVERLAP = 0.25
MAX_BOXES = 3


class Detector:
    """A served single-shot detector. Safe to share between threads."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.input = bundle.card.input
        self.network = Network(bundle)
        depths = [self.network.shapes.get(name, (0,))[-1] for name in ("scores", "reaches")]
        if depths != [len(BoxLabel), 4 * len(BoxLabel)]:
            raise BundleError(f"{bundle.folder}: its network is not a detector.")

    def detect(self, pixels: np.ndarray, beam: Beam, frame: int) -> tuple[Detection, ...]:
        """The boxes on one picture, each label's most confident first."""
        return self.read(self.input.sample(pixels, beam), beam, frame)

    def read(self, sample: np.ndarray, beam: Beam, frame: int) -> tuple[Detection, ...]:
        """The same, for a picture that `self.input` has sampled."""
        outputs = self.network(self.input.scale(sample))
        origin, extent = beam_window(beam)
        return tuple(
            Detection(frame, label, box, round(confidence, 4))
            for label, edges, confidence in decode(outputs["scores"], outputs["reaches"])
            if (
                box := Box.clipped(
                    *(origin + extent * turned_box(edges, (1, 1), -beam.turns)).round(4)
                )
            )
        )


@lru_cache(maxsize=8)
def beam_window(beam: Beam) -> tuple[np.ndarray, np.ndarray]:
    """(origin, extent) that take a box's edges from the network's view to the picture."""
    x, y, width, height = cv2.boundingRect(beam.mask().astype(np.uint8))
    origin, extent = np.divide([(x, y), (width, height)], beam.size)
    return np.tile(origin, 2), np.tile(extent, 2)


@lru_cache(maxsize=4)
def cell_centres(cells: int) -> np.ndarray:
    """(x, y) of every cell of a square grid, row by row, from 0 to 1."""
    steps = (np.arange(cells, dtype=np.float32) + 0.5) / cells
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def decode(scores: np.ndarray, reaches: np.ndarray) -> list[tuple[BoxLabel, np.ndarray, float]]:
    """From the grid to (label, edges, confidence). `reaches` are logarithms of distances."""
    centres = cell_centres(len(scores))[:, None]
    distances = np.exp(np.minimum(reaches.reshape(len(centres), -1, 4), 0))
    edges = np.clip(np.tile(centres, 2) + distances * [-1, -1, 1, 1], 0, 1)
    confidences = logistic(scores.reshape(len(centres), -1))
    return [
        (label, box, confidence)
        for index, label in enumerate(BoxLabel)
        for box, confidence in _vote(
            edges[:, index], confidences[:, index], MIN_FIRST_CONFIDENCE[label]
        )
    ]


def _vote(
    edges: np.ndarray, confidences: np.ndarray, needed: float
) -> list[tuple[np.ndarray, float]]:
    """Non-maximum suppression, in which the other boxes vote on where the winner's edges lie."""
    found: list[tuple[np.ndarray, float]] = []
    starts, ends = edges[:, :2], edges[:, 2:]
    areas = (ends - starts).prod(axis=1) + 1e-9
    while len(found) < MAX_BOXES and confidences.max() >= needed:
        best = int(confidences.argmax())
        sides = np.minimum(ends, ends[best]) - np.maximum(starts, starts[best])
        shared = np.maximum(sides, 0).prod(axis=1)
        weights = confidences**2 * shared / (areas + areas[best] - shared) + 1e-12
        found.append((weights @ edges / weights.sum(), float(confidences[best])))
        confidences = np.where(
            shared > MAX_OVERLAP * np.minimum(areas, areas[best]), 0, confidences
        )
        needed = max(MIN_CONFIDENCE, MIN_SHARE_OF_BEST * found[0][1])
    return found
