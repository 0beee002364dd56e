"""Weighs clips so that neither a long series nor a dataset's look predicts the label.

In the public clips, the dataset's name alone gives a consolidation AUC of 0.78.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .clips import TrainingClip

# How far each dataset's share of the negatives is moved toward its share of the positives.
MATCHING = 0.75


class ClipPicker:
    """Draws labelled clips by their `matched_weights`."""

    def __init__(self, clips: Sequence[TrainingClip]) -> None:
        self._clips = [clip for clip in clips if clip.label is not None]
        self._labels = np.array([clip.label for clip in self._clips])
        self._weights = matched_weights(self._clips)

    def pick(self, label: bool, rng: np.random.Generator) -> TrainingClip:
        weights = self._weights * (self._labels == label)
        return self._clips[rng.choice(len(weights), p=weights / weights.sum())]


def matched_weights(clips: Sequence[TrainingClip]) -> np.ndarray:
    """A weight for each labelled clip, so that negatives come from where positives do."""
    positive = np.array([clip.label for clip in clips], bool)
    patients = np.array([clip.source.patient for clip in clips])
    datasets = np.array([clip.source.columns.get("dataset", "") for clip in clips])
    weights = np.empty(len(clips))
    for side in (positive, ~positive):
        weights[side] = patient_weights(patients[side].tolist())
    for name in set(datasets[~positive]):
        own, wanted = (weights[side & (datasets == name)].sum() for side in (~positive, positive))
        weights[~positive & (datasets == name)] *= 1 + MATCHING * (wanted / own - 1)
    return weights


def patient_weights(patients: Sequence[str]) -> np.ndarray:
    """A weight for each item; a patient's total grows only with the root of their number."""
    counts = Counter(patients)
    weights = np.array([counts[patient] ** -0.5 for patient in patients])
    return weights / weights.sum()
