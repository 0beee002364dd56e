"""Figures that rest on simulation alone, for the probes and counts that no real label covers."""

from collections.abc import Iterator

import numpy as np

from lungline.core.evaluation.card_figures import resampled_figure, share_figure
from lungline.core.inference.bundle import Bundle
from lungline.core.inference.card import Figure
from lungline.core.inference.chest import ChestClassifier
from lungline.core.inference.lines import count_frames
from lungline.core.inference.view_check import REFUSALS
from lungline.core.media.beam import BeamKind
from lungline.core.simulation.chest.cases import Condition
from lungline.core.simulation.chest.painter import paint

from .example import INPUT
from .files import FINDINGS

# No pool is painted from this seed.
SEED = 2**40


def simulated_figures(bundle: Bundle, count: int) -> Iterator[Figure]:
    """On about `count` new frames in all, each judged by itself at the default thresholds."""
    network, rng = ChestClassifier(bundle), np.random.default_rng(SEED)
    limits = [bundle.card.settings["limits"][view.name.lower()] for view in REFUSALS]
    for kind in BeamKind:
        painted = [paint(rng, INPUT.size, kind=kind) for _ in range(max(count // 3, 8))]
        frames = [network.look(INPUT.scale(each.frame, each.recent)) for each in painted]
        truths = [each.truth for each in painted]
        lung = np.array([truth.is_lung for truth in truths])
        refused = np.array([(f.view_logits[1:] - f.view_logits[0] > limits).any() for f in frames])
        # For each finding: whether a frame has it, and whether it plainly lacks it.
        sizes = np.array([(t.line_count, t.consolidation_cm, t.effusion_cm) for t in truths])
        has, lacks = sizes > 0, (sizes == 0) & lung[:, None]
        lacks[:, 0] &= ~has.any(axis=1)
        shares = {"Lung refused": refused[lung], "Other organs refused": refused[~lung]}
        called = {}
        for index, (finding, output) in enumerate((f, bundle.card.findings[f]) for f in FINDINGS):
            p = np.array([frame.probability(finding, output.head) for frame in frames])
            called[index] = (p >= output.t) & ~refused
            shares[f"{finding.label}: sensitivity"] = called[index][has[:, index]]
            shares[f"{finding.label}: specificity"] = ~called[index][lacks[:, index]]
        small = np.array([each.case is Condition.SUBPLEURAL for each in painted]) & has[:, 1]
        confluent = np.array([truth.confluent for truth in truths])
        counts = count_frames(np.array([frame.profile for frame in frames]))
        separate = has[:, 0] & ~confluent
        shares |= {
            "White lung and confluent B-lines found": called[0][confluent],
            "Small subpleural consolidations found": called[1][small],
            "Separate B-lines counted to within one": (abs(counts.lines - sizes[:, 0]) <= 1)[
                separate
            ],
        }
        cohort = f"Simulated frames, {kind.value} probe (not clinical accuracy)"
        for measure, holds in shares.items():
            if len(holds):
                yield share_figure(cohort, measure, holds, _each_a_patient(holds))
        errors = abs(counts.pleura_share - [truth.pleura_share for truth in truths])[has[:, 0]]
        if len(errors):
            measure = "Mean error in pleura share"
            yield resampled_figure(cohort, measure, np.mean, errors, _each_a_patient(errors))


def _each_a_patient(frames: np.ndarray) -> list[str]:
    return [str(number) for number in range(len(frames))]
