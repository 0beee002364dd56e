"""The body wall's layers, and the ribs in it."""

import numpy as np

from .anatomy import Ribs, Wall
from .fields import Textures, add, behind, bell, blur, mix, step
from .probe import Probe


def below_wall(probe: Probe, wall: Wall, textures: Textures) -> np.ndarray:
    """Each sample's depth under the parietal pleura in cm, negative in the wall."""
    x = probe.x
    waves = wall.ripple_cm * textures("pleura", x / 1.3)
    return probe.y - (wall.thickness_cm + (wall.tilt + wall.sag * x) * x + waves)


def draw_wall(
    probe: Probe, wall: Wall, below: np.ndarray, textures: Textures, rng: np.random.Generator
) -> np.ndarray:
    """Skin, fat and muscles, in layers that follow the probe on top and the pleura below.

    The last muscle goes on under the pleura, to the bottom of the picture.
    """
    x, thickness = probe.x, wall.thickness_cm
    level = probe.range_cm / np.maximum(probe.range_cm - below, 0.1)
    depth = level * thickness + rng.uniform(0.01, 0.08) * textures("folds", x / 1.2, probe.y / 0.7)
    grain = max(1.7 * probe.pulse_cm, 1.25 * probe.row_cm)

    septa = textures("septa", x / rng.uniform(1.5, 5), depth / (grain * rng.uniform(2, 4)))
    image = wall.echo * rng.uniform(0.35, 1.05) + wall.strands * 0.45 * (
        bell(septa, 0.45) * step(textures("gaps", x / 1.5, depth / 0.3) + 0.4, 2)
    )
    tops = np.sort([wall.fat, *rng.uniform(wall.fat + 0.05, 0.92, rng.integers(1, 3))])
    for index, top in enumerate(tops.tolist()):
        under = depth - top * thickness + rng.normal(0, 0.05) * x
        slant, length = rng.normal(0, 0.14), grain * rng.uniform(3, 14)
        fibres = textures(f"fibres {index}", x / length, (under + slant * x) / grain)
        fibres = 0.22 * fibres + 0.5 * np.maximum(fibres - 0.6, 0)
        muscle = wall.echo * rng.uniform(0.6, 1.25) * (1 + wall.strands * fibres)
        image = mix(image, muscle, step(under, 2 * grain))
        sheet = wall.fascia * rng.uniform(0.4, 1.3) * probe.line(under, rng.uniform(0.8, 1.5))
        image = add(image, sheet * (1 + 0.3 * textures(f"sheet {index}", x / 0.7)))
    skin = wall.echo * rng.uniform(0.8, 1.9) * (1 + 0.2 * textures("skin", x / 9, depth / grain))
    image = mix(image, skin, step(rng.uniform(0.06, 0.22) - probe.range_cm, 2 * grain))
    image *= 1 + 0.16 * wall.strands * textures("flecks", x / (3.5 * grain), depth / grain)
    return image * (1 + 0.15 * textures("patches", x / 0.9, depth / 0.4))


def add_sheath(
    image: np.ndarray, probe: Probe, wall: Wall, below: np.ndarray, textures: Textures
) -> np.ndarray:
    """Lay a bright fascia over a dark intercostal muscle in the wall's `image`."""
    if not wall.sheath_cm:
        return image
    under = below + wall.sheath_cm * (1 + 0.25 * textures("sheath", probe.x / 4))
    image = image * mix(np.ones_like(image), wall.intercostal, step(under, 2 * probe.row_cm))
    beads = 1 + 0.18 * textures("sheath beads", probe.x / 0.3)
    return add(image, wall.sheath * beads * probe.line(under, 1.2))


def draw_ribs(
    probe: Probe, ribs: Ribs, murk: float, below: np.ndarray, textures: Textures
) -> tuple[np.ndarray, np.ndarray]:
    """How much of each echo the ribs take, 0 to 1, and the echo of their own surface."""
    turns = (probe.x - ribs.middle_cm) / ribs.pitch_cm
    turns = turns + 0.05 * textures("spacing", turns)
    aside = (turns - np.floor(turns) - 0.5) * (2 * ribs.pitch_cm / ribs.width_cm)
    half = ribs.height_cm / 2
    outside = (add(aside, (below + half + 0.05) / half) - 1) * half
    body = step(-outside, max(0.12 * half, probe.row_cm))
    shadow = behind(body)
    crest = probe.line(probe.range_cm - probe.range_to(shadow), 1.2) * (shadow[-1] > 0.9)
    crest *= ribs.echo * bell(aside, 0.7) * (1 + 0.2 * textures("crest", probe.x / 0.3))
    columns = probe.shape[1]
    if ribs.cartilage:
        return blur(
            np.maximum((0.8 - 0.4 * murk) * body, ribs.shadow * shadow), columns / 70, 0.7
        ), 0.6 * crest
    # The wall's reverberations fill the top of a shadow, but no sound reaches the pleura.
    haze = (0.2 + 0.3 * murk) * step(0.2 + murk - below, 1.2 + 2 * murk) * (1 - bell(below, 0.2))
    # Sound bends round a rib, so its shadow's edges soften with depth.
    edge, fade = columns * (0.012 + 0.025 * murk), probe.shape[0] * (0.001 + 0.03 * murk)
    soft = mix(
        blur(shadow, edge, fade), blur(shadow, edge + columns / 45, fade), step(below - 1.5, 4)
    )
    return soft * ribs.shadow * (1 - haze), crest
