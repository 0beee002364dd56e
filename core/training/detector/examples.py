"""Pictures with boxes for the detector: real ones moved about, and painted ones in any beam."""

from dataclasses import dataclass

import cv2
import numpy as np

from lungline.core.clinical.boxes import BoxLabel
from lungline.core.evaluation.boxed_frames import HELD_SIZE, BoxedSample
from lungline.core.inference.detector import beam_window
from lungline.core.media.beam import Beam
from lungline.core.training.shared.augment import random_look, to_bytes

# A box that a crop cuts to less than this share of itself is dropped.
MIN_KEPT = 0.4

Boxes = dict[BoxLabel, np.ndarray]


@dataclass(frozen=True)
class BoxedPicture:
    """A sample as bytes, and (n, 4) edges from 0 to 1 for each label whose boxes are known."""

    sample: np.ndarray
    boxes: Boxes


def real_example(boxed: BoxedSample, size: int, rng: np.random.Generator) -> BoxedPicture:
    origin, extent = beam_window(boxed.beam)
    boxes = {
        label: (np.reshape([box.edges for box in boxed.truth.boxes(label)], (-1, 4)) - origin)
        / extent
        for label in BoxLabel
    }
    image = boxed.held[rng.integers(len(boxed.held))].astype(np.float32) / 255
    return _augment(image, boxes, size, rng, zoom=1.6)


def painted_example(
    image: np.ndarray, mask: np.ndarray, beam: Beam, size: int, rng: np.random.Generator
) -> BoxedPicture:
    """A scene in beam coordinates as `beam` would show it. Its pleura has no known box."""
    x, y, width, height = cv2.boundingRect(
        (beam.project(mask.astype(np.float32)) > 0.5).view(np.uint8)
    )
    edges = np.array([[x, y, x + width, y + height]] if width else []).reshape(-1, 4) / HELD_SIZE
    picture = beam.project(np.maximum(image, 0.004).astype(np.float32))
    return _augment(picture, {BoxLabel.CONSOLIDATION: edges}, size, rng, zoom=1.25)


def filling_beam(rng: np.random.Generator) -> Beam:
    """A linear, convex or phased-array beam that fills a square picture, often cropped."""
    size = (HELD_SIZE, HELD_SIZE)
    if rng.random() < 0.25:
        return Beam.whole(size)
    half_angle = rng.uniform(0.3, 0.62)
    near = HELD_SIZE * rng.uniform(0.08, 0.45) / np.tan(half_angle) * 0.6
    apex = (HELD_SIZE / 2, -near * np.cos(half_angle))
    far = HELD_SIZE * rng.uniform(1, 1.08) - apex[1]
    return Beam.fan(size, apex=apex, half_angle_rad=half_angle, near=near, far=far)


def _augment(
    image: np.ndarray, boxes: Boxes, size: int, rng: np.random.Generator, *, zoom: float
) -> BoxedPicture:
    """Only moves that keep a box a box: scaling, shifting and mirroring."""
    scale = np.exp(rng.uniform(np.log(0.85), np.log(zoom)) + rng.uniform(-0.18, 0.18, 2))
    shift = (1 - scale) * [rng.uniform(0.1, 0.9), rng.uniform(0, 0.45)] + rng.normal(
        0, [0.05, 0.03]
    )
    if rng.random() < 0.5:
        scale[0], shift[0] = -scale[0], 1 - shift[0]
    linear = scale * size / image.shape[::-1]
    matrix = np.column_stack([np.diag(linear), shift * size + (linear - 1) / 2])
    moved = {}
    for label, edges in boxes.items():
        corners = np.sort(edges.reshape(-1, 2, 2) * scale + shift, axis=1)
        shown = np.clip(corners, 0, 1)
        kept = np.diff(shown, axis=1).prod(axis=(1, 2)) > MIN_KEPT * np.diff(corners, axis=1).prod(
            axis=(1, 2)
        )
        moved[label] = shown[kept].reshape(-1, 4)
    return BoxedPicture(
        to_bytes(random_look(cv2.warpAffine(image, matrix, (size, size)), rng)), moved
    )
