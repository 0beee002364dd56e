"""How the B-line network learns: painted lines with exact answers, and real clips' labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from lungline.core.inference.lines import COVER, DEPTH
from lungline.core.training.shared.augment import (
    MOVING_SHARE,
    alike,
    augment_real,
    probe_was_elsewhere,
)
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.fit import Batch, Schedule, fit
from lungline.core.training.shared.frame_scores import FrameScores, draw_frames
from lungline.core.training.shared.losses import bag_loss, cell_loss, cross_entropy, frame_logit
from lungline.core.training.shared.networks import MOTION_INPUT

from .examples import paint_example


@dataclass(frozen=True)
class Mix:
    """What a batch holds, and how its parts are weighed."""

    painted: int = 16
    bags: int = 8
    bag_size: int = 2
    real_weight: float = 1.5
    dense_weight: float = 2.0
    tolerance: float = 0.4
    # Some bags show one frame in several guises, which should all get the same answer.
    twin_share: float = 0.5
    twin_weight: float = 0.2
    # Shares of the schedule at which each clip's most telling frames are looked for again.
    reviews: tuple[float, ...] = (0.3, 0.6)


class BLineSchedule:
    """Batches and their loss for one model."""

    def __init__(
        self, model: keras.Model, clips: Sequence[TrainingClip], steps: int, mix: Mix
    ) -> None:
        self.mix = mix
        self.by_label = {label: [c for c in clips if c.label is label] for label in (False, True)}
        reviews = (share * steps for share in mix.reviews)
        self._scores = FrameScores(model, MOTION_INPUT, self.by_label[True], reviews)

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        self._scores.review(step)
        size, mix = MOTION_INPUT.size, self.mix
        examples = []
        for index in range(mix.painted):
            clip = self._pick(False, rng)
            frame = int(rng.integers(len(clip.frames)))
            examples.append(paint_example(clip, frame, index % 8 < 5, size, rng))
        pairs = [[example.sample, example.recent] for example in examples]
        labels = np.arange(mix.bags) % 8 < 5
        twins = rng.random(mix.bags) < mix.twin_share
        for label, twin in zip(labels, twins, strict=True):
            clip = self._pick(bool(label), rng)
            bag = [self._moment(clip, frame, rng) for frame in self._bag(clip, rng)]
            for pair in [bag[0]] * len(bag) if twin else bag:
                pairs.append(alike(lambda image, r: augment_real(image, size, r), pair, rng))
        return {
            "image": np.array([MOTION_INPUT.scale(*pair) for pair in pairs]),
            "painted": np.array([bool(example.lines) for example in examples], np.float32),
            "cells": np.array([example.cells for example in examples], np.float32),
            "profile": np.array([example.profile for example in examples]),
            "bags": labels.astype(np.float32),
            "twins": twins.astype(np.float32),
        }

    def loss(self, outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
        mix, n = self.mix, self.mix.painted
        logit, evidence, cells = frame_logit(outputs), outputs["evidence"][:n], batch["cells"]
        total = ops.mean(cross_entropy(batch["painted"], logit[:n], 0.02))

        dense = cell_loss(cells[..., 1], evidence[..., 1])
        dense += 0.1 * ops.mean(ops.square(evidence[..., 0] - 2 * cells[..., 0]))
        profile = batch["profile"]
        lines = cross_entropy(profile, ops.reshape(outputs["lines"][:n], ops.shape(profile)))
        dense += ops.mean(ops.sum(lines[..., :DEPTH] * [1.0, 0.5, 0.1], axis=-1))
        # The pleura's depth matters most where a line starts from it.
        dense += ops.mean(lines[..., DEPTH] * (1 + 6 * profile[..., COVER]))
        total += mix.dense_weight * dense
        if mix.bags:
            total += mix.real_weight * bag_loss(logit[n:], batch["bags"], mix.tolerance)
            spread = ops.var(ops.reshape(logit[n:], (mix.bags, -1)), axis=1)
            total += mix.twin_weight * ops.mean(batch["twins"] * ops.sqrt(spread + 0.05))
        return total

    def _moment(self, clip: TrainingClip, frame: int, rng: np.random.Generator) -> list[np.ndarray]:
        recent = clip.random_recent(frame, rng)
        if rng.random() < MOVING_SHARE:
            recent = probe_was_elsewhere(recent, rng)
        return [clip.image(frame), recent]

    def _pick(self, label: bool, rng: np.random.Generator) -> TrainingClip:
        clips = self.by_label[label]
        return clips[rng.integers(len(clips))]

    def _bag(self, clip: TrainingClip, rng: np.random.Generator) -> np.ndarray:
        """Frames of a clip; once it has been scored, those most likely to earn it its label."""
        logits = self._scores.of(clip)
        standard = (logits - logits.mean()) / (logits.std() + 0.2)
        return draw_frames(1.5 * standard, self.mix.bag_size, rng)


def train(
    model: keras.Model, clips: Sequence[TrainingClip], schedule: Schedule, mix: Mix | None = None
) -> None:
    course = BLineSchedule(model, clips, schedule.steps, mix or Mix())
    fit(model, course.batch, course.loss, schedule)
