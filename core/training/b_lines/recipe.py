"""How the B-line network learns: painted lines with exact answers, and real clips' labels."""

from typing import Any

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
from lungline.core.training.shared.curriculum import BAG_SIZE, BAGS, PAINTED, Curriculum
from lungline.core.training.shared.fit import Batch
from lungline.core.training.shared.frame_scores import draw_frames
from lungline.core.training.shared.losses import cell_loss, cross_entropy, frame_logit
from lungline.core.training.shared.networks import MOTION_INPUT

from .examples import paint_example

DENSE_WEIGHT = 2.0
# Some bags show one frame in several guises, which should all get the same answer.
TWIN_SHARE, TWIN_WEIGHT = 0.5, 0.2


class BLineCurriculum(Curriculum):
    input = MOTION_INPUT
    reviewed, reviews = True, (0.3, 0.6)
    real_weight, tolerance = 1.5, 0.4

    def draw(self, rng: np.random.Generator) -> Batch:
        size = MOTION_INPUT.size
        examples = []
        for index in range(PAINTED):
            clip = self._pick(False, rng)
            frame = int(rng.integers(len(clip.frames)))
            examples.append(paint_example(clip, frame, index % 8 < 5, size, rng))
        pairs = [[example.sample, example.recent] for example in examples]
        labels = np.arange(BAGS) % 8 < 5
        twins = rng.random(BAGS) < TWIN_SHARE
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

    def own_loss(self, outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
        evidence, cells = outputs["evidence"][:PAINTED], batch["cells"]
        dense = cell_loss(cells[..., 1], evidence[..., 1])
        dense += 0.1 * ops.mean(ops.square(evidence[..., 0] - 2 * cells[..., 0]))
        profile = batch["profile"]
        lines = cross_entropy(profile, ops.reshape(outputs["lines"][:PAINTED], ops.shape(profile)))
        dense += ops.mean(ops.sum(lines[..., :DEPTH] * [1.0, 0.5, 0.1], axis=-1))
        # The pleura's depth matters most where a line starts from it.
        dense += ops.mean(lines[..., DEPTH] * (1 + 6 * profile[..., COVER]))
        spread = ops.var(ops.reshape(frame_logit(outputs)[PAINTED:], (BAGS, -1)), axis=1)
        return DENSE_WEIGHT * dense + TWIN_WEIGHT * ops.mean(
            batch["twins"] * ops.sqrt(spread + 0.05)
        )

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
        logits = self.scores.of(clip)
        standard = (logits - logits.mean()) / (logits.std() + 0.2)
        return draw_frames(1.5 * standard, BAG_SIZE, rng)
