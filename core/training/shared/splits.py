"""Who trains and who is tested. Every split is by patient."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from lungline.core.errors import LunglineError
from lungline.core.evaluation.dataset import LabelledClip, LeakError

TEST_WORDS = {"test", "holdout", "hold-out", "held-out", "external", "val", "valid", "validation"}


def refuse_leaks(clips: Sequence[LabelledClip], side: Callable[[LabelledClip], Hashable]) -> None:
    """Raise if any patient has clips on two sides."""
    first: dict[str, LabelledClip] = {}
    for clip in clips:
        other = first.setdefault(clip.patient, clip)
        if side(other) != side(clip):
            raise LeakError(
                f"This split leaks patient {clip.patient}: {other.file} is in {side(other)} and "
                f"{clip.file} is in {side(clip)}. Keep each patient's clips together."
            )


def hold_out(clips: Sequence[LabelledClip], rule: str | None) -> list[LabelledClip]:
    """The external test set: clips that fit `COLUMN=VALUE`, or that a `split` column marks."""
    column, _, value = (rule or "split=").casefold().partition("=")
    values = {value.strip()} if rule else TEST_WORDS

    def side(clip: LabelledClip) -> str:
        cell = clip.columns.get(column.strip(), "").strip().casefold()
        return "the test set" if cell in values else "the training set"

    if not rule:
        for clip in clips:
            word = clip.columns.get("split", "").strip().casefold()
            if word not in {"", "train", "training", *TEST_WORDS}:
                raise LunglineError(f'{clip.file}: split must be train or test, not "{word}".')
    refuse_leaks(clips, side)
    held = [clip for clip in clips if side(clip) == "the test set"]
    if rule and not held:
        raise LunglineError(f"No clip has {rule}. Give a column and a value, as in site=north.")
    return held


def patient_folds(clips: Sequence[LabelledClip], count: int, seed: int = 0) -> list[set[str]]:
    """Each fold's patients: as a `fold` column says, or dealt so that both labels are spread."""
    if any(clip.columns.get("fold") for clip in clips):
        return _given_folds(clips)
    labels: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))
    for clip in clips:
        labels[clip.patient][(False, True, None).index(clip.trusted_label)] += 1
    totals = np.maximum(np.sum(list(labels.values()), axis=0), 1)
    shares = {patient: counts / totals * [1, 1, 0.1] for patient, counts in labels.items()}
    patients = sorted(shares)
    np.random.default_rng(seed).shuffle(patients)

    folds: list[set[str]] = [set() for _ in range(min(count, len(patients)))]
    filled = np.zeros((len(folds), 3))
    for patient in sorted(patients, key=lambda patient: -shares[patient].sum()):
        emptiest = np.lexsort((filled.sum(axis=1), filled @ shares[patient]))[0]
        folds[emptiest].add(patient)
        filled[emptiest] += shares[patient]
    return folds


def _given_folds(clips: Sequence[LabelledClip]) -> list[set[str]]:
    folds: dict[str, set[str]] = defaultdict(set)
    for clip in clips:
        if not clip.columns.get("fold"):
            raise LunglineError(f"{clip.file} has no fold. Give every clip one, or none.")
        folds[clip.columns["fold"]].add(clip.patient)
    refuse_leaks(clips, lambda clip: f"fold {clip.columns['fold']}")
    return [folds[name] for name in sorted(folds)]
