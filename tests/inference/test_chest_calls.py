"""The shipped network from frames to words, on simulated chests. No test of its accuracy."""

from functools import cache

import numpy as np
import pytest

from lungline.core.clinical.findings import Finding
from lungline.core.inference.analyser import analyse_frames
from lungline.core.inference.assessment import assess
from lungline.core.inference.models import shipped_models
from lungline.core.scoring.clip_score import with_defaults
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene

SCENES = {
    "clear": {},
    "clear, linear": {"probe": "linear", "depth_cm": 4, "chest_wall_cm": 1.5},
    "clear, sector": {"probe": "sector"},
    "B-lines, linear": {"probe": "linear", "depth_cm": 5, "b_lines": 3},
    "white lung": {"white_lung": True},
    "consolidation": {"consolidation_cm": 2.5},
    "lung base": {"lung_base": True, "depth_cm": 13},
    "fluid alone": {"effusion_cm": 4, "depth_cm": 13},
    "lung collapsed in fluid": {"effusion_cm": 4, "depth_cm": 13, "collapsed_lung": True},
}


@cache
def assessed(name):
    clip = simulate(Scene(**{"b_lines": 0, "in_view": 1, "duration_s": 1.2} | SCENES[name]))
    return clip, assess(analyse_frames(clip.frames()), with_defaults(None, shipped_models()))


@pytest.mark.parametrize("name", SCENES)
def test_each_finding_and_the_probe_are_the_simulators(name):
    clip, model = assessed(name)
    # The glow behind fluid or solid lung may be read as B-lines, by clinicians too.
    glows = clip.scene.effusion_cm or clip.scene.consolidation_cm
    findings = [f for f in model.calls if not (glows and f == Finding.B_LINES)]
    assert {f: model.calls[f].positive for f in findings} == {f: clip.answers[f] for f in findings}
    assert model.anatomy["probe"] == clip.beam.kind


@pytest.mark.parametrize("name", list(SCENES)[:6])
def test_the_pleural_point_is_on_the_pleura_and_aeration_is_the_simulators(name):
    clip, model = assessed(name)
    found = model.anatomy
    u, v = clip.beam.from_picture(
        *np.multiply([found["pleura_x"], found["pleura_y"]], clip.beam.size)
    )
    pleura = clip.truth(found["key_frame"]).pleura
    assert v == pytest.approx(pleura[int(u * len(pleura))], abs=0.03)
    assert model.grades[Finding.AERATION] == clip.answers[Finding.AERATION]


def test_a_clear_lung_says_what_was_not_ruled_out():
    _, model = assessed("clear")
    assert "Small subpleural consolidations" in model.message
    assert model.scope == "Lung sliding and pneumothorax are not assessed."
