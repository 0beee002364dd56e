"""Makes each model of a run once, and keeps it, so that an interrupted run carries on."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np

from lungline.core.inference.bundle import CARD, Bundle
from lungline.core.inference.card import Card
from lungline.core.inference.models import PIPELINE

from .calibration import RAW_SLOPE
from .export import measure_head, write_bundle
from .fit import Schedule, fast_precision
from .networks import ARCHITECTURES, build, load_weights


def run_folder(work: Path, *settings: object) -> Path:
    """A folder named after a run's settings, so that another run's models are never used."""
    folder = work / hashlib.sha256(repr((settings, PIPELINE)).encode()).hexdigest()[:12]
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def kept_model(
    folder: Path,
    card: Card,
    train: Callable[[keras.Model, Schedule], None],
    schedule: Schedule,
    *,
    start: Bundle | None = None,
    ranging: Callable[[], np.ndarray] | None = None,
) -> Bundle:
    """The bundle in `folder`, which is trained first if it is not there.

    The network starts from `start`, or else from ImageNet. It is served in int8 if `ranging` gives
    inputs to measure its ranges on.
    """
    if (folder / CARD).exists():
        return Bundle.open(folder)
    # Each new network traces its own functions, which TensorFlow takes for a mistake.
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    keras.utils.set_random_seed(schedule.seed)
    with fast_precision() if ARCHITECTURES[card.architecture].bfloat16 else nullcontext():
        learner = build(card.architecture, pretrained=start is None)
    if start:
        load_weights(learner, start)
        card = replace(card, trained_on=card.trained_on | start.card.trained_on)
    checkpoint = folder.with_suffix(".npz")
    train(learner, replace(schedule, checkpoint=checkpoint, title=folder.name))

    model = build(card.architecture)
    model.set_weights(learner.get_weights())
    samples = ranging() if ranging else None
    if card.findings and not card.outputs and samples is not None:
        card = replace(card, head=replace(measure_head(model, samples), slope=RAW_SLOPE))
    bundle = write_bundle(folder, model, card, samples)
    checkpoint.unlink(missing_ok=True)
    return bundle
