"""What the classifiers' recipes share: batches of painted frames, then bags of real ones."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import keras
import numpy as np
from keras import ops

from lungline.core.inference.inputs import InputSpec

from .clips import TrainingClip
from .fit import Batch, Schedule, fit
from .frame_scores import FrameScores
from .losses import bag_loss, cross_entropy, frame_logit

PAINTED, BAGS, BAG_SIZE = 16, 8, 2


class Curriculum(ABC):
    """Batches and their loss for one model.

    A batch's "image" holds `PAINTED` frames and then `BAGS` bags of `BAG_SIZE`; "painted" and
    "bags" hold their labels. The clips labelled `reviewed` are scored at each of the `reviews`
    shares of the schedule, so that their most telling frames can be shown more often.
    """

    input: ClassVar[InputSpec]
    reviewed: ClassVar[bool]
    reviews: ClassVar[tuple[float, ...]]
    real_weight: ClassVar[float]
    tolerance: ClassVar[float]

    def __init__(self, model: keras.Model, clips: Sequence[TrainingClip], steps: int) -> None:
        self.by_label = {label: [c for c in clips if c.label is label] for label in (False, True)}
        due = (share * steps for share in self.reviews)
        self.scores = FrameScores(model, self.input, self.by_label[self.reviewed], due)

    @classmethod
    def train(cls, model: keras.Model, clips: Sequence[TrainingClip], schedule: Schedule) -> None:
        curriculum = cls(model, clips, schedule.steps)
        fit(model, curriculum.batch, curriculum.loss, schedule)

    def batch(self, step: int, rng: np.random.Generator) -> Batch:
        self.scores.review(step)
        return self.draw(rng)

    def loss(self, outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
        logit = frame_logit(outputs)
        painted = ops.mean(cross_entropy(batch["painted"], logit[:PAINTED], 0.02))
        real = bag_loss(logit[PAINTED:], batch["bags"], self.tolerance)
        return painted + self.real_weight * real + self.own_loss(outputs, batch)

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Batch: ...

    @abstractmethod
    def own_loss(self, outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
        """The terms beyond the labels of frames and bags."""
