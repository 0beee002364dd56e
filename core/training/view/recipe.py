"""Fits one view network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from lungline.core.inference.bundle import Bundle
from lungline.core.inference.card import Card, Task
from lungline.core.inference.view_check import REFUSALS, named_limits
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.fit import Schedule, fit
from lungline.core.training.shared.kept_models import kept_model
from lungline.core.training.shared.networks import VIEW_INPUT

from .examples import CLASSES, ViewExamples

ARCHITECTURE = "resnet-views"
LEARNING_RATE = 1e-3
RANGING_BATCHES = 4


def fit_view_model(
    folder: Path,
    clips: Sequence[TrainingClip],
    pools: Mapping[str, np.ndarray],
    steps: int,
    seed: int,
) -> Bundle:
    """An int8 model that has seen these clips and no others, with limits at even odds."""
    examples = ViewExamples(clips, pools, VIEW_INPUT, steps, seed)

    def ranging() -> np.ndarray:
        rng = np.random.default_rng(seed)
        return np.concatenate([examples(0, rng)["image"] for _ in range(RANGING_BATCHES)])

    card = Card(
        name="view",
        task=Task.VIEW,
        architecture=ARCHITECTURE,
        input=VIEW_INPUT,
        settings={"limits": named_limits(np.zeros(len(REFUSALS)))},
        trained_on=frozenset(clip.source.sha256 for clip in clips),
    )
    return kept_model(
        folder,
        card,
        lambda model, schedule: fit(model, examples, _loss, schedule),
        Schedule(steps, LEARNING_RATE, seed),
        ranging=ranging,
    )


def _loss(outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
    target = keras.ops.one_hot(batch["view"], len(CLASSES))
    return keras.ops.mean(
        keras.losses.categorical_crossentropy(target, outputs["views"], True, label_smoothing=0.002)
    )
