"""Arntfield et al.'s training: every frame takes its clip's label, with their augmentation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import keras
import numpy as np
from keras import ops
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from lungline.core.training.shared.augment import paper_augmentation, to_bytes
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.fit import Batch, Schedule, fit, predictor
from lungline.core.training.shared.losses import cross_entropy, frame_logit
from lungline.core.training.shared.networks import PICTURE_INPUT
from lungline.core.training.shared.splits import patient_folds

FRAMES_A_CLIP = 8
BATCH = 16

# Frozen layers give the same features in every fold, so each clip's are computed once.
_features: WeakKeyDictionary[TrainingClip, np.ndarray] = WeakKeyDictionary()


def train_head(model: keras.Model, clips: Sequence[TrainingClip], schedule: Schedule) -> None:
    """Fit the softmax layer on frozen features. A ninth of the patients validate (Table 3)."""
    labelled = [clip for clip in clips if clip.label is not None]
    pooled = keras.layers.GlobalAveragePooling2D()(model.get_layer("features").output)
    extract = predictor(keras.Model(model.input, {"pooled": pooled}), "pooled")
    rng = np.random.default_rng(schedule.seed)
    for clip in labelled:
        if clip not in _features:
            _features[clip] = extract(
                np.array([_augmented(clip, rng) for _ in range(FRAMES_A_CLIP)])
            )

    x = np.concatenate([_features[clip] for clip in labelled])
    y = np.repeat([clip.label for clip in labelled], FRAMES_A_CLIP)
    mean, spread = x.mean(axis=0), x.std(axis=0) + 0.01 * x.std()
    x = (x - mean) / spread
    sources = [replace(clip.source, columns={}) for clip in labelled]
    validators = patient_folds(sources, 9, schedule.seed)[-1]
    aside = np.repeat([source.patient in validators for source in sources], FRAMES_A_CLIP)

    def head(strength: float, rows: np.ndarray) -> LogisticRegression:
        regression = LogisticRegression(
            C=strength, class_weight="balanced", max_iter=schedule.steps
        )
        return regression.fit(x[rows], y[rows])

    def validation_loss(strength: float) -> float:
        p = head(strength, ~aside).predict_proba(x[aside])
        return float(log_loss(y[aside], p, labels=[False, True]))

    can_validate = len(set(y[~aside])) == 2
    strength = min((1e-3, 1e-2, 1e-1), key=validation_loss) if can_validate else 1e-2
    best = head(strength, np.ones_like(aside))
    weights = best.coef_[0] / spread
    bias = best.intercept_[0] - weights @ mean
    model.get_layer("evidence").set_weights([np.outer(weights, [-0.5, 0.5])[None, None]])
    model.get_layer("logits").set_weights([np.array([-0.5, 0.5]) * bias])


def train_all_layers(model: keras.Model, clips: Sequence[TrainingClip], schedule: Schedule) -> None:
    by_label = [[clip for clip in clips if clip.label is label] for label in (False, True)]

    def batch(step: int, rng: np.random.Generator) -> Batch:
        labels = np.arange(BATCH) % 2
        chosen = [by_label[label][rng.integers(len(by_label[label]))] for label in labels]
        images = [_augmented(clip, rng) for clip in chosen]
        return {"image": np.array(images), "labels": labels.astype(np.float32)}

    def loss(outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
        return ops.mean(cross_entropy(batch["labels"], frame_logit(outputs)))

    fit(model, batch, loss, schedule)


def _augmented(clip: TrainingClip, rng: np.random.Generator) -> np.ndarray:
    image = paper_augmentation(clip.image(int(rng.integers(len(clip.frames)))), rng)
    return PICTURE_INPUT.scale(to_bytes(image))
