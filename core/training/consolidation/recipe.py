"""How the consolidation classifier learns: painted lesions with exact masks, and clips' labels."""

from collections.abc import Sequence
from typing import Any

import cv2
import keras
import numpy as np
from keras import ops

from lungline.core.training.shared.augment import augment_real, random_look, to_bytes
from lungline.core.training.shared.clip_picker import ClipPicker
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.curriculum import BAG_SIZE, BAGS, PAINTED, Curriculum
from lungline.core.training.shared.fit import Batch
from lungline.core.training.shared.frame_scores import draw_frames
from lungline.core.training.shared.losses import cell_loss
from lungline.core.training.shared.networks import BEAM_INPUT

from .examples import close_up, paint_scene

DENSE_WEIGHT = 3.0
# A hard bag comes from the worst of this many negative clips.
RIVALS = 3


class ConsolidationCurriculum(Curriculum):
    input = BEAM_INPUT
    reviewed, reviews = False, (0.25, 0.5, 0.75)
    real_weight, tolerance = 1.0, 0.3

    def __init__(self, model: keras.Model, clips: Sequence[TrainingClip], steps: int) -> None:
        super().__init__(model, clips, steps)
        self._picker = ClipPicker(clips)
        self._cells = tuple(model.output["evidence"].shape[1:3])

    def draw(self, rng: np.random.Generator) -> Batch:
        size = BEAM_INPUT.size
        samples, cover = [], []
        for index in range(PAINTED):
            image, mask = paint_scene(self._picker.pick(False, rng), index % 2 == 0, size, rng)
            samples.append(to_bytes(random_look(image, rng)))
            cover.append(
                cv2.resize(mask.astype(np.float32), self._cells, interpolation=cv2.INTER_AREA)
            )
        labels = np.arange(BAGS) % 8 < 3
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

    def own_loss(self, outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
        evidence = outputs["evidence"]
        # All the evidence goes in the "present" map, which is the one that users are shown.
        absent = 0.3 * ops.mean(ops.square(evidence[..., 0]))
        return absent + DENSE_WEIGHT * cell_loss(batch["cells"], evidence[:PAINTED, ..., 1])

    def _bag(self, label: bool, rng: np.random.Generator) -> list[np.ndarray]:
        clip = self._picker.pick(label, rng)
        frames = rng.integers(len(clip.frames), size=BAG_SIZE)
        if label:
            return [clip.image(frame) for frame in frames]
        # Published lesions are shown close up, so healthy lung has to be as well.
        return [close_up(clip.image(frame), clip.pleura(frame), rng)[0] for frame in frames]

    def _hard_bag(self, rng: np.random.Generator) -> list[np.ndarray]:
        """Half a second makes a clip positive, so a negative clip's worst frames matter most."""
        rivals = [self._picker.pick(False, rng) for _ in range(RIVALS)]
        clip = max(rivals, key=lambda rival: self.scores.of(rival).max())
        return [clip.image(f) for f in draw_frames(self.scores.of(clip), BAG_SIZE, rng)]
