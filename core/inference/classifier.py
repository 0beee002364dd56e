"""One finding on one frame: its probability and its Grad-CAM, from a single forward pass.

The network gives each class an evidence map, E = Σₖ wₖ·Fₖ over the feature maps F. A logit pools
E by a mean or by log-mean-exp. In both, ∂logit/∂E sums to one over the N cells, so Grad-CAM's
weights (the mean of ∂logit/∂Fₖ) are wₖ/N, and Grad-CAM is max(E, 0)/N. No backward pass is needed.
"""

import math
from typing import NamedTuple

import numpy as np

from lungline.core.media.beam import Beam

from .bundle import Bundle, BundleError
from .inputs import brighter_side_first
from .lines import LINE_CHANNELS
from .network import Network


class FrameEvidence(NamedTuple):
    """`maps` is (absent, present) in beam coordinates, 0 to 255 on the model's fixed scale."""

    p: float
    maps: np.ndarray
    lines: np.ndarray | None


def pool(evidence: np.ndarray, sharpness: float) -> float:
    """Log-mean-exp, which runs from the mean at sharpness 0 toward the maximum."""
    if not sharpness:
        return float(evidence.sum()) / evidence.size
    peak = float(evidence.max())
    return peak + math.log(np.exp(sharpness * (evidence - peak)).sum() / evidence.size) / sharpness


def logistic(x: np.ndarray | float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


class Classifier:
    """A served frame classifier. Safe to share between threads."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.input = bundle.card.input
        self.network = Network(bundle)
        shape = self.network.shapes.get("evidence", ())
        if len(shape) != 3 or shape[2] != 2:
            raise BundleError(f"{bundle.folder}: its network is not a frame classifier.")
        self._to_bytes = 255 / np.array(bundle.card.head.full_heat, np.float32)

    def read(self, image: np.ndarray, beam: Beam) -> FrameEvidence:
        """`image` is the frame as `self.input` samples and scales it."""
        order = brighter_side_first(image)
        outputs = self.network(image[:, order])
        evidence, head = outputs["evidence"][:, order], self.bundle.card.head
        absent, present = (pool(evidence[..., i], r) for i, r in enumerate(head.sharpness))
        p = logistic(head.slope * (present - absent + head.bias) + head.offset)
        heat = self.input.to_beam(evidence, beam) * self._to_bytes + 0.5
        maps = np.minimum(np.maximum(heat, 0), 255).astype(np.uint8).transpose(2, 0, 1)
        lines = outputs.get("lines")
        if lines is not None:
            lines = (logistic(lines.reshape(-1, LINE_CHANNELS)[order]) * 255).astype(np.uint8)
        return FrameEvidence(float(p), maps, lines)
