"""How the consolidation classifier learns: painted lesions with exact masks, and clips' labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import keras
import numpy as np
from keras import ops

from lungline.core.training.shared.augment import augment_real, random_look, to_bytes
from lungline.core.training.shared.clip_picker import ClipPicker
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.fit import Batch, Schedule, fit
from lungline.core.training.shared.frame_scores import FrameScores, draw_frames
from lungline.core.training.shared.losses import bag_loss, cell_loss, cross_entropy, frame_logit
from lungline.core.training.shared.networks import BEAM_INPUT

from .examples import close_up, paint_scene


@dataclass(frozen=True)
class Mix:
    """What a batch holds, and how its parts are weighed. `tolerance` is `bag_loss`'s."""

    painted: int = 16
    bags: int = 8
    bag_size: int = 2
    real_weight: float = 1.0
    dense_weight: float = 3.0
    tolerance: float = 0.3
    # Shares of the schedule at which the negative clips are searched for false alarms.
    reviews: tuple[float, ...] = (0.25, 0.5, 0.75)
    # A hard bag comes from the worst of this many negative clips.
    rivals: int = 3


class ConsolidationSchedule:
    """Batches and their loss for one model."""

    def __init__(
        self, model: keras.Model, clips: Sequence[TrainingClip], steps: int, mix: Mix
    ) -> None:
        self.mix = mix
        self._picker = ClipPicker(clips)
        self._cells = tuple(model.output["evidence"].shape[1:3])
        negatives = [clip for clip in clips if clip.label is False]
        reviews = (share * steps for share in mix.reviews)
        self._scores = FrameScores(model, BEAM_INPUT, negatives, reviews)

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        self._scores.review(step)
        size, mix = BEAM_INPUT.size, self.mix
        samples, cover = [], []
        for index in range(mix.painted):
            image, mask = paint_scene(self._picker.pick(False, rng), index % 2 == 0, size, rng)
            samples.append(to_bytes(random_look(image, rng)))
            cover.append(
                cv2.resize(mask.astype(np.float32), self._cells, interpolation=cv2.INTER_AREA)
            )
        labels = np.arange(mix.bags) % 8 < 3
        for index, label in enumerate(labels):
            hard = not label and index % 2
            bag = self._hard_bag(rng) if hard else self._bag(bool(label), rng)
            samples += [augment_real(image, size, rng) for image in bag]
        return {
            "image": np.array([BEAM_INPUT.scale(sample) for sample in samples]),
            "painted": np.array([cells.any() for cells in cover], np.float32),
            "cells": np.minimum(2 * np.array(cover, np.float32), 1),
            "bags": labels.astype(np.float32),
        }

    def loss(self, outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
        mix, n = self.mix, self.mix.painted
        logit, evidence = frame_logit(outputs), outputs["evidence"]
        # All the evidence goes in the "present" map, which is the one that users are shown.
        total = 0.3 * ops.mean(ops.square(evidence[..., 0]))
        if n:
            total += ops.mean(cross_entropy(batch["painted"], logit[:n], 0.02))
            total += mix.dense_weight * cell_loss(batch["cells"], evidence[:n, ..., 1])
        if mix.bags:
            total += mix.real_weight * bag_loss(logit[n:], batch["bags"], mix.tolerance)
        return total

    def _bag(self, label: bool, rng: np.random.Generator) -> list[np.ndarray]:
        clip = self._picker.pick(label, rng)
        frames = rng.integers(len(clip.frames), size=self.mix.bag_size)
        if label:
            return [clip.image(frame) for frame in frames]
        # Published lesions are shown close up, so healthy lung has to be as well.
        return [close_up(clip.image(frame), clip.pleura(frame), rng)[0] for frame in frames]

    def _hard_bag(self, rng: np.random.Generator) -> list[np.ndarray]:
        """Half a second makes a clip positive, so a negative clip's worst frames matter most."""
        rivals = [self._picker.pick(False, rng) for _ in range(self.mix.rivals)]
        clip = max(rivals, key=lambda rival: self._scores.of(rival).max())
        return [clip.image(f) for f in draw_frames(self._scores.of(clip), self.mix.bag_size, rng)]


def train(
    model: keras.Model, clips: Sequence[TrainingClip], schedule: Schedule, mix: Mix | None = None
) -> None:
    course = ConsolidationSchedule(model, clips, schedule.steps, mix or Mix())
    fit(model, course.batch, course.loss, schedule)
