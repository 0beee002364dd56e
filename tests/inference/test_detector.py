from dataclasses import replace

import numpy as np
import pytest

from lungline.core.clinical.boxes import BoxLabel
from lungline.core.clinical.calls import call
from lungline.core.clinical.findings import Finding
from lungline.core.inference.analyser import analyse_frames
from lungline.core.inference.bundle import BundleError
from lungline.core.inference.detector import MIN_FRAME_PROBABILITY, Detector, cell_centres, decode
from lungline.core.inference.models import shipped_models
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene

LESION = Scene(b_lines=0, consolidation_cm=2.5, in_view=1, duration_s=1)


def grid(*boxes):
    """What a perfect network would give for (edges, logit) consolidations."""
    centres = cell_centres(16)
    scores, reaches = np.full((256, 2), -9.0), np.full((256, 2, 4), -3.0)
    for edges, logit in boxes:
        distances = np.hstack([centres - edges[:2], edges[2:] - centres])
        inside = distances.min(axis=1) > 0
        scores[inside, 0], reaches[inside, 0] = logit, np.log(distances[inside])
    return scores.reshape(16, 16, 2), reaches.reshape(16, 16, 8)


def test_many_cells_give_one_box_for_each_lesion():
    first, second = (0.1, 0.2, 0.4, 0.7), (0.6, 0.1, 0.9, 0.3)
    found = decode(*grid((first, 0.5), (second, 1)))
    assert [label for label, _, _ in found] == [BoxLabel.CONSOLIDATION] * 2
    assert np.array([edges for _, edges, _ in found]) == pytest.approx(
        np.array([second, first]), abs=1e-3
    )


def test_a_weak_box_is_drawn_only_when_it_is_the_best():
    weak, strong = ((0.1, 0.2, 0.4, 0.7), -1.5), ((0.6, 0.1, 0.9, 0.3), 1)
    assert [len(decode(*grid(*boxes))) for boxes in ([], [weak], [weak, strong])] == [0, 1, 1]


def test_a_classifier_is_not_taken_for_a_detector():
    with pytest.raises(BundleError, match="not a detector"):
        Detector(shipped_models().bundle(Finding.CONSOLIDATION))


def analysed(scene, **options):
    analysis = analyse_frames(simulate(scene).frames(), **options)
    point = shipped_models().default_point(Finding.CONSOLIDATION)
    return analysis, call(Finding.CONSOLIDATION, analysis.trace(Finding.CONSOLIDATION), point)


def test_the_cascade_calls_a_simulated_consolidation_and_boxes_it():
    clip = simulate(LESION)
    analysis, result = analysed(LESION)
    assert result.positive
    truth = next(structure for structure in clip.structures() if structure.name == "Consolidation")
    best = max(
        (d for d in analysis.boxes if d.label is BoxLabel.CONSOLIDATION), key=lambda d: d.confidence
    )
    x0, y0, x1, y1 = best.box.in_pixels(clip.beam.size)
    assert x0 < truth.x[best.frame] < x1
    assert y0 < truth.y[best.frame] < y1
    assert best.box.size_mm(clip.beam.size, clip.mm_per_pixel)[0] == pytest.approx(25, abs=10)


def test_only_suspected_frames_are_boxed():
    analysis, _ = analysed(replace(LESION, in_view=0.4, duration_s=3))
    suspected = np.flatnonzero(analysis.p["consolidation"] >= MIN_FRAME_PROBABILITY)
    assert set() < {detection.frame for detection in analysis.boxes} <= set(suspected)
    assert len(suspected) < len(analysis)


def test_leaving_boxes_out_changes_no_probability():
    (boxed, _), (plain, _) = analysed(LESION), analysed(LESION, boxes=False)
    assert plain.boxes == ()
    assert np.array_equal(plain.p["consolidation"], boxed.p["consolidation"])


@pytest.mark.parametrize("b_lines", [0, 3])
def test_simulated_lung_without_a_consolidation_is_negative(b_lines):
    assert analysed(Scene(b_lines=b_lines, in_view=1, duration_s=1))[1].positive is False
