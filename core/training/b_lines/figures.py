"""How far the estimated B-line counts, positions and grades can be trusted."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import spearmanr

from lungline.core.evaluation.card_figures import resampled_figure
from lungline.core.inference.assessment import assess
from lungline.core.inference.card import Figure
from lungline.core.inference.lines import count_frames, marks
from lungline.core.media.beam import Beam
from lungline.core.training.shared.held_out import HeldOut, by_cohort

from .examples import paint_example

PAINTED_A_CLIP = 10


def line_figures(results: Sequence[HeldOut]) -> Iterator[Figure]:
    yield from _on_painted_frames([result for result in results if result.clip.label is False])
    for cohort, group in by_cohort(results).items():
        rated = [r for r in group if r.clip.source.columns.get("severity", "").isdigit()]
        if len(rated) < 20:
            continue
        patients = [result.clip.source.patient for result in rated]
        severity = [int(result.clip.source.columns["severity"]) for result in rated]
        counts = [assess(r.analysis, {r.finding: r.point}).count for r in rated]
        measured = np.array(
            [(c.lines, c.pleura_share, c.grade + 1) if c else (0, 0, 0) for c in counts]
        )
        for name, estimates in zip(("count", "pleural share", "grade"), measured.T, strict=True):
            yield resampled_figure(
                cohort,
                f"Rank correlation of estimated {name} with published severity",
                lambda rows: spearmanr(rows).statistic,
                np.column_stack([estimates, severity]),
                patients,
            )


def _on_painted_frames(negatives: Sequence[HeldOut]) -> Iterator[Figure]:
    """Paint lines on held-out patients' frames, and see whether the network finds them."""
    rng = np.random.default_rng(0)
    rows, patients = [], []
    for result in negatives:
        clip, classifier = result.clip, result.classifier
        spec = classifier.input
        for frame in rng.integers(len(clip.frames), size=PAINTED_A_CLIP):
            example = paint_example(clip, frame, True, spec.size, rng)
            image = spec.scale(example.sample, example.recent)
            profile = classifier.read(image, Beam.whole(spec.shape[:2])).lines
            if profile is None:
                return
            found = marks(profile)
            hits = sum(
                any(abs(mark.u - line.u) <= max(line.width / 2, 0.03) for mark in found)
                for line in example.lines
            )
            shares = count_frames(np.stack([profile, example.profile * 255])).pleura_share
            rows.append((len(example.lines), len(found), hits, abs(shares[0] - shares[1])))
            patients.append(clip.source.patient)
    if not rows:
        return
    for measure, statistic in [
        ("Count exactly right", lambda r: np.mean(r[:, 0] == r[:, 1])),
        ("Count within one", lambda r: np.mean(np.abs(r[:, 0] - r[:, 1]) <= 1)),
        ("Painted lines marked in the right place", lambda r: r[:, 2].sum() / r[:, 0].sum()),
        ("Mean error in pleural share", lambda r: r[:, 3].mean()),
    ]:
        cohort = "Simulated: lines painted on held-out patients' frames (not clinical accuracy)"
        yield resampled_figure(cohort, measure, statistic, np.array(rows), patients)
