"""What a network in training makes of each frame, so that it can be shown the telling ones."""

from collections.abc import Iterable, Sequence

import keras
import numpy as np

from lungline.core.inference.inputs import InputSpec

from .clips import TrainingClip
from .fit import predictor

# Neighbouring frames are alike, so this many share one look.
EVERY = 3


class FrameScores:
    """Logits for the frames of `clips`, taken again at each of the `reviews` steps."""

    def __init__(
        self,
        model: keras.Model,
        spec: InputSpec,
        clips: Sequence[TrainingClip],
        reviews: Iterable[float],
    ) -> None:
        self._predict, self._spec, self._clips = predictor(model, "logits"), spec, clips
        self._reviews = sorted(map(int, reviews))
        self._logits: dict[TrainingClip, np.ndarray] = {}

    def review(self, step: int) -> None:
        """Score the clips if a review is due, or was passed before an interruption."""
        if self._reviews and step >= self._reviews[0]:
            self._reviews = [later for later in self._reviews if later > step]
            self._logits = {clip: self._score(clip) for clip in self._clips}

    def of(self, clip: TrainingClip) -> np.ndarray:
        """All zero for a clip that has not been scored."""
        return self._logits.get(clip, np.zeros(len(clip.frames)))

    def _score(self, clip: TrainingClip) -> np.ndarray:
        frames = np.arange(len(clip.frames))
        logits = self._predict(np.array([clip.served(f, self._spec) for f in frames[::EVERY]]))
        return np.asarray(np.interp(frames, frames[::EVERY], logits[:, 1] - logits[:, 0]))


def draw_frames(logits: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Frame numbers, each drawn in proportion to its odds."""
    odds = np.exp(logits - logits.max())
    return rng.choice(len(odds), count, p=odds / odds.sum())
