"""What the chest network is asked in each step, and what a wrong answer costs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from lungline.core.inference.chest import EVEN
from lungline.core.training.shared.fit import Batch
from lungline.core.training.shared.losses import cross_entropy

from .example import FINDINGS, PLEURA, ChestExample, shown

# In the order of `PARTS`. Small things count for more, and more again where they are present.
PART_WEIGHTS = np.array([0.5, 4, 0.7, 0.7, 3, 3, 2, 0.7], np.float32)
PRESENT_WEIGHTS = np.array([0, 1, 0, 0.5, 0.5, 1, 0.5, 0], np.float32)
# Until a network is calibrated, each finding's logit is a line through its pooled evidence.
SLOPES, MIDDLES = np.array([[1.2, 1.5, 1.5], [3.0, 1.5, 1.5]], np.float32)
# How much a frame's call counts beside its maps: painted, and real for each finding.
PAINTED_WEIGHT, REAL_WEIGHTS = 0.8, np.array([1.4, 1.2, 1.2], np.float32)
# How little a clip's label counts in a frame where the network rejects it.
TOLERANCE = 0.5


class ExampleSource(NamedTuple):
    """Where examples come from, their share of a batch, and how far they are augmented."""

    draw: Callable[[np.random.Generator], ChestExample]
    share: float
    reach: float


def batch(sources: Sequence[ExampleSource], size: int, rng: np.random.Generator) -> Batch:
    """Each source gets its share of the batch, to within one example."""
    bounds = np.cumsum([source.share for source in sources])
    chosen = np.searchsorted(bounds / bounds[-1], (np.arange(size) + rng.random()) / size)
    rows = [shown(sources[index].draw(rng), sources[index].reach, rng) for index in chosen]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def loss(outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
    evidence = outputs["evidence"]
    masks, known = _known(batch["masks"])
    # The smoothing keeps empty cells just under zero, where Grad-CAM shows nothing.
    cells = cross_entropy(masks, evidence - EVEN, 0.004) * known * (1 + PRESENT_WEIGHTS * masks)
    total = ops.mean(ops.sum(cells * PART_WEIGHTS, axis=-1))

    # Where a beam line crosses the pleura, its brightest cell must be the right one.
    line = masks[..., PLEURA]
    crossed = ops.sum(line, axis=1, keepdims=True)
    share = line / (crossed + 1e-3) * ops.cast(crossed > 0.8, "float32")
    total -= 0.5 * ops.mean(ops.sum(share * ops.log_softmax(evidence[..., PLEURA], axis=1), axis=1))

    lines, known = _known(batch["lines"])
    found = ops.reshape(outputs["lines"], ops.shape(lines))
    total += ops.mean(ops.sum(cross_entropy(lines, found, 0.002) * known * [1.5, 0.7], axis=-1))

    logits = (ops.take(outputs["logits"], FINDINGS, axis=1) - MIDDLES) * SLOPES
    labels, known = _known(batch["labels"])
    weights = PAINTED_WEIGHT + batch["real"][:, None] * (REAL_WEIGHTS - PAINTED_WEIGHT)
    missed = cross_entropy(ops.ones_like(logits), logits, 0.03)
    forgiven = (1 - ops.exp(-TOLERANCE * missed)) / TOLERANCE
    wrong = cross_entropy(labels, logits, 0.02) * known + batch["hints"] * forgiven
    total += ops.mean(ops.sum(weights * wrong, axis=-1))

    views = ops.one_hot(batch["view"], outputs["views"].shape[-1]) * 0.99 + 0.002
    return total + 0.7 * ops.mean(ops.categorical_crossentropy(views, outputs["views"], True))


def _known(truth: Any) -> tuple[Any, Any]:
    missing = ops.isnan(truth)
    return ops.where(missing, 0.0, truth), 1 - ops.cast(missing, "float32")
