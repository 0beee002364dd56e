"""Beyond accuracy: the "uncertain" flag, the unlabelled clips, and painted lesions and mimics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from lungline.core.clinical.findings import Finding
from lungline.core.evaluation.card_figures import share_figure
from lungline.core.inference.card import Figure
from lungline.core.media.beam import Beam
from lungline.core.simulation.consolidation import ConsolidationKind, draw_consolidation
from lungline.core.simulation.consolidation_mimics import draw_irregular_pleura, draw_rib
from lungline.core.simulation.lung_base import draw_effusion, draw_liver
from lungline.core.training.shared.augment import to_bytes
from lungline.core.training.shared.held_out import HeldOut, by_cohort
from lungline.core.training.shared.pleura import Pleura

from .examples import random_consolidation, steadied

Painter = Callable[[np.ndarray, Pleura, np.random.Generator], np.ndarray]


def _lesion(kind: ConsolidationKind) -> Painter:
    return lambda x, p, rng: draw_consolidation(
        x, p.depth, random_consolidation(kind, p, rng), rng
    )[0]


PAINTERS: dict[str, Painter] = {
    "a small subpleural consolidation": _lesion(ConsolidationKind.SUBPLEURAL),
    "a shred sign": _lesion(ConsolidationKind.SHRED),
    "tissue-like lung": _lesion(ConsolidationKind.TISSUE_LIKE),
    "lung collapsed in an effusion": lambda x, p, rng: draw_effusion(
        x, p.depth, rng, collapsed_lung=True
    )[0],
    "an effusion alone": lambda x, p, rng: draw_effusion(x, p.depth, rng, collapsed_lung=False)[0],
    "liver": lambda x, p, rng: draw_liver(x, p.depth, rng.uniform(0.2, 0.75), rng),
    "a rib's shadow": lambda x, p, rng: draw_rib(
        x, float(np.median(p.depth)) - 0.05, p.pick(rng), 0.2, rng
    )[0],
    "an irregular pleura": lambda x, p, rng: draw_irregular_pleura(
        x, p.depth, p.pick(rng), 0.5, rng
    ),
    "nothing": lambda x, p, rng: x,
}


def consolidation_figures(results: Sequence[HeldOut]) -> Iterator[Figure]:
    for cohort, group in by_cohort(results).items():
        labelled = [result for result in group if result.clip.label is not None]
        sure = [result for result in labelled if not result.call.uncertain]
        unlabelled = [result for result in group if result.clip.label is None]
        yield from _share(cohort, "Accuracy", labelled, _is_right)
        yield from _share(cohort, "Flagged uncertain", labelled, lambda r: r.call.uncertain)
        yield from _share(cohort, "Accuracy on those not flagged", sure, _is_right)
        cohort = f"{cohort}, with no label (not accuracy)"
        yield from _share(cohort, "Called positive", unlabelled, lambda r: bool(r.call.positive))
    yield from _on_painted_frames([result for result in results if result.clip.label is False])


def _is_right(result: HeldOut) -> bool:
    """No answer counts as a negative call; `accuracy_figures` publishes how many there are."""
    return bool(result.call.positive) == result.clip.label


def _share(
    cohort: str, measure: str, group: Sequence[HeldOut], holds: Callable[[HeldOut], bool]
) -> Iterator[Figure]:
    if group:
        patients = [result.clip.source.patient for result in group]
        yield share_figure(cohort, measure, [holds(result) for result in group], patients)


def _on_painted_frames(negatives: Sequence[HeldOut]) -> Iterator[Figure]:
    """The labelled negatives hold few mimics, so paint each on one frame of every such clip."""
    rng = np.random.default_rng(0)

    def is_positive(result: HeldOut, paint: Painter) -> bool:
        clip, classifier = result.clip, result.classifier
        frame, size = len(clip.frames) // 2, classifier.input.shape[:2]
        pleura = replace(clip.pleura(frame), depth=steadied(clip.pleura(frame)))
        painted = cv2.resize(
            paint(clip.image(frame), pleura, rng), size, interpolation=cv2.INTER_AREA
        )
        raw = classifier.read(classifier.input.scale(to_bytes(painted)), Beam.whole(size))
        return bool(
            result.calibration.apply(np.array(raw.p[Finding.CONSOLIDATION])) >= result.point.t
        )

    cohort = "Simulated: painted on held-out patients' frames (not clinical accuracy)"
    for name, paint in PAINTERS.items():
        measure = f"Frames called positive with {name} painted"
        yield from _share(cohort, measure, negatives, partial(is_positive, paint=paint))
