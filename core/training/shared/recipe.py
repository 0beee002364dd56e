"""What a way of training a frame classifier must say about itself."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import keras
import numpy as np

from lungline.core.clinical.findings import Finding
from lungline.core.inference.card import Figure

from .clips import TrainingClip
from .fit import Schedule
from .held_out import HeldOut


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`train` fits a built network to clips; `measure` adds figures beyond clip accuracy.

    `taus` are the candidates for the default τ, and `weigh` says how much each clip counts toward
    calibration and t. The texts go on the card.
    """

    finding: Finding
    architecture: str
    train: Callable[[keras.Model, Sequence[TrainingClip], Schedule], None]
    steps: int
    learning_rate: float
    taus: tuple[int, ...]
    folds: int = 5
    # A slow network's finished model is checked against float on only every nth clip.
    check_every: int = 1
    measure: Callable[[Sequence[HeldOut]], Iterable[Figure]] = lambda _: ()
    weigh: Callable[[Sequence[TrainingClip]], np.ndarray | None] = lambda _: None
    summary: str
    method: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()
