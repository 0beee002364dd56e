"""How the detector learns: painted lesions with exact boxes, and real frames with drawn ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from lungline.core.clinical.boxes import BoxLabel
from lungline.core.errors import LunglineError
from lungline.core.evaluation.boxed_frames import BoxedSample
from lungline.core.inference.bundle import Bundle
from lungline.core.inference.card import Card, Task
from lungline.core.inference.detector import cell_centres
from lungline.core.training.consolidation.examples import paint_scene
from lungline.core.training.shared.clip_picker import ClipPicker, patient_weights
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.fit import Batch, Schedule, fit
from lungline.core.training.shared.kept_models import kept_model
from lungline.core.training.shared.losses import cross_entropy
from lungline.core.training.shared.networks import BEAM_INPUT, DETECTOR_INPUT

from .examples import BoxedPicture, filling_beam, painted_example, real_example

ARCHITECTURE = "mobilenet-detector"
PAINTED, REAL = 14, 10
# Cells whose closeness to a box's middle passes this are taught to report it.
CENTRAL = 0.25


def fit_detector(
    folder: Path,
    clips: Sequence[TrainingClip],
    boxed: Sequence[BoxedSample],
    schedule: Schedule,
    start: Bundle | None,
) -> Bundle:
    """A detector that has seen these clips and boxes, and no others.

    It is served in float: it sees few frames, and 8 bits would make box edges jump.
    """
    painted_on = {clip.source.sha256 for clip in clips if clip.label is False}
    if not (boxed and painted_on):
        raise LunglineError(
            f"There is too little to train {folder.name} on. The detector needs boxes from two "
            "patients or more, and clips without consolidation from two or more to paint on."
        )
    card = Card(
        name="detector",
        task=Task.DETECTOR,
        architecture=ARCHITECTURE,
        input=DETECTOR_INPUT,
        trained_on=frozenset(painted_on | {sample.clip.sha256 for sample in boxed}),
    )
    return kept_model(
        folder, card, lambda model, its: train(model, clips, boxed, its), schedule, start=start
    )


def train(
    model: keras.Model,
    clips: Sequence[TrainingClip],
    boxed: Sequence[BoxedSample],
    schedule: Schedule,
) -> None:
    picker, size = ClipPicker(clips), DETECTOR_INPUT.size
    cells = model.output["scores"].shape[1]
    weights = patient_weights([sample.clip.patient for sample in boxed])
    # Frames with only a pleural line come from many more patients, and would crowd the rest out.
    weights *= [3 if sample.truth.boxes(BoxLabel.CONSOLIDATION) else 1 for sample in boxed]

    def batch(step: int, rng: np.random.Generator) -> Batch:
        beams = [filling_beam(rng) for _ in range(2)]
        examples = []
        for index in range(PAINTED):
            image, mask = paint_scene(picker.pick(False, rng), index > 0, BEAM_INPUT.size, rng)
            examples.append(painted_example(image, mask, beams[index % 2], size, rng))
        chosen = rng.choice(len(boxed), REAL, p=weights / weights.sum())
        examples += [real_example(boxed[index], size, rng) for index in chosen]
        reaches, closeness = zip(*(targets(example, cells) for example in examples), strict=True)
        return {
            "image": np.array([DETECTOR_INPUT.scale(example.sample) for example in examples]),
            "reaches": np.array(reaches),
            "closeness": np.array(closeness),
            "known": np.array(
                [[label in e.boxes for label in BoxLabel] for e in examples], np.float32
            ),
        }

    fit(model, batch, loss, schedule)


def targets(example: BoxedPicture, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell and label: the distances to its box's edges, and 0 to 1 how central it is."""
    centres = cell_centres(cells)
    reaches = np.full((len(centres), len(BoxLabel), 4), 0.1, np.float32)
    closeness = np.zeros(reaches.shape[:2], np.float32)
    for index, label in enumerate(BoxLabel):
        for edges in example.boxes.get(label, ()):
            # A pleural line can be thinner than a cell, and still needs a row of them.
            spread = np.maximum((edges[2:] - edges[:2]) * 0.3, 0.5 / cells)
            own = np.exp(-(((centres - (edges[:2] + edges[2:]) / 2) / spread) ** 2).sum(axis=1))
            own /= own.max()
            taken = own > closeness[:, index]
            closeness[taken, index] = own[taken]
            distances = np.hstack([centres - edges[:2], edges[2:] - centres])
            reaches[taken, index] = np.maximum(distances[taken], 0.004)
    return reaches, closeness


def loss(outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
    """Generalised IoU for the edges, and quality focal loss (Li et al., 2020) for the scores."""
    wanted, closeness = batch["reaches"], batch["closeness"]
    given = ops.exp(ops.minimum(ops.reshape(outputs["reaches"], wanted.shape), 0.5))
    shared, hull = _area(ops.minimum(given, wanted)), _area(ops.maximum(given, wanted))
    union = _area(given) + _area(wanted) - shared
    iou = shared / union
    # Every picture counts the same, however large its boxes.
    weights = closeness * ops.cast(closeness > 0.1, "float32")
    weights /= ops.sum(weights, axis=1, keepdims=True) + 1e-6
    edges = ops.sum(weights * (1 - iou + (hull - union) / hull)) / (ops.sum(weights) + 1e-6)

    central = ops.cast(closeness > CENTRAL, "float32")
    logit = ops.reshape(outputs["scores"], closeness.shape)
    quality = ops.stop_gradient(iou) * central
    focal = cross_entropy(quality, logit) * ops.square(quality - ops.sigmoid(logit))
    count = ops.sum(central, axis=1, keepdims=True)
    # A small lesion has few central cells, so each of them counts for more.
    focal *= batch["known"][:, None] * (1 + central * ops.maximum(10 / (count + 1e-6) - 1, 0))
    return 2 * edges + 3 * ops.sum(focal) / (
        ops.sum(ops.maximum(count, 10) * batch["known"][:, None])
    )


def _area(reaches: Any) -> Any:
    return (reaches[..., 0] + reaches[..., 2]) * (reaches[..., 1] + reaches[..., 3])
