"""Simulated patients for the quiz: a seed gives the same chest and the same truth every time."""

from random import Random
from typing import Any

from lungline.core.clinical.findings import Finding
from lungline.core.media.beam import BeamKind
from lungline.core.simulation.phantom import SimulatedClip, simulate
from lungline.core.simulation.phantom_scene import LookAlike, Scene

DEPTHS_CM = {BeamKind.CONVEX: (8, 13), BeamKind.SECTOR: (9, 13), BeamKind.LINEAR: (5.5, 7)}
# The `Scene` field that sizes each lesion, and its range in centimetres.
_LESIONS = {
    Finding.CONSOLIDATION: ("consolidation_cm", 0.8, 3.4),
    Finding.EFFUSION: ("effusion_cm", 1.0, 3.0),
}
SIMULATED_FINDINGS = (Finding.B_LINES, *_LESIONS)


def simulated_patient(finding: Finding, seed: int) -> SimulatedClip:
    """About half have the finding. Probe, depth and gain say nothing about which."""
    draw = Random(seed)
    present = draw.random() < 0.5
    probe = draw.choices(list(DEPTHS_CM), weights=(3, 1, 1))[0]
    lines = draw.choice((1, 1, 2, 2, 3, 4, 7))
    sizes: dict[str, Any] = {}
    if finding in _LESIONS:
        lines, look_alike = lines * (draw.random() < 0.5), LookAlike.NONE
        field, least_cm, most_cm = _LESIONS[finding]
        sizes[field] = draw.uniform(least_cm, most_cm) * present
    else:
        # E-lines hide the lung, so they go only with a negative; I-lines go with either.
        look_alikes = list(LookAlike) if not present else [LookAlike.NONE, LookAlike.I_LINES]
        lines, look_alike = lines * present, draw.choice(look_alikes)
    scene = Scene(
        probe=probe,
        depth_cm=draw.uniform(*DEPTHS_CM[probe]),
        gain_db=draw.uniform(-6, 3),
        chest_wall_cm=draw.uniform(1.5, 2.8),
        b_lines=lines,
        b_line_width_mm=draw.uniform(1.5, 5),
        in_view=draw.choice((0.25, 0.5, 1.0)),
        look_alike=look_alike,
        # Without this, the first frame would always give the answer away.
        start_s=draw.uniform(0, 3),
        **sizes,
    )
    return simulate(scene, seed)
