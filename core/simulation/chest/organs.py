"""Views with no lung in them, under the same body wall as the chests.

What sets them apart is sound that reaches the depths and finds closed, walled shapes.
"""

from collections.abc import Callable

import numpy as np

from lungline.core.media.beam import BeamKind

from .fields import Textures, add, behind, bell, blur, mix, step
from .probe import Probe


class _Body:
    """An echo map. Shapes are placed in units of the picture's depth."""

    def __init__(self, probe: Probe, wall: np.ndarray, rng: np.random.Generator) -> None:
        self.probe, self.rng, self.textures = probe, rng, Textures(rng)
        x, y, bend = probe.x / probe.depth_cm, probe.y / probe.depth_cm, rng.uniform(0.005, 0.024)
        self.x = x + bend * self.textures("across", 5 * x, 5 * y)
        self.y = y + bend * self.textures("down", 5 * x, 5 * y)
        self.patches = 0.7 * self.textures("coarse", 7 * x, 7 * y)
        self.patches += 0.7 * self.textures("fine", 16 * x, 36 * y)
        self.echo, self.fluid = wall, np.zeros_like(wall)
        self.place(0, 0, 0, 1)

    def fill(self, level: float, mottle: float) -> None:
        self.echo = level * np.exp(mottle * self.patches)

    def place(self, x: float, y: float, turn: float, scale: float) -> None:
        """Put the origin of the shapes that follow here."""
        across, down = (self.x - x) / scale, (self.y - y) / scale
        cos, sin = float(np.cos(turn)), float(np.sin(turn))
        self._x, self._y = across * cos + down * sin, down * cos - across * sin

    def oval(
        self, x: float, y: float, width: float, height: float, level: float, wall: float = 0.0
    ) -> np.ndarray:
        """Fill an oval of these half-axes, give or take. Its `wall` shines facing the probe."""
        width, height = (self.rng.uniform(0.85, 1.15, 2) * (width, height)).tolist()
        reach = add((self._x - float(x)) / width, (self._y - float(y)) / height)
        distance = (reach - 1) * min(width, height)
        inside = step(-distance, self.rng.uniform(0.012, 0.03))
        self.echo = mix(self.echo, level * (1 + 0.12 * self.patches), inside)
        self.fluid = mix(self.fluid, float(level < 0.1), inside)
        if wall:
            down, across = np.square(np.gradient(reach))
            facing = 0.25 + 0.75 * down / (down + across + 1e-9)
            line = bell(distance - 0.006, self.rng.uniform(0.008, 0.018))
            self.echo = add(self.echo, wall * facing * line * np.exp(0.3 * self.patches))
        return inside

    def shade(self, solid: np.ndarray, echo: float, glow: float) -> None:
        """Bone casts a clean shadow, and gas one with a dirty `glow`."""
        probe, hidden = self.probe, behind(solid)
        surface = probe.range_to(hidden)
        past = probe.range_cm - surface
        dirt = glow * np.exp(0.3 * self.patches - np.abs(past) / (0.2 * probe.depth_cm))
        crest = echo * (0.2 + 0.8 * probe.facing(surface, 0.6)) * probe.line(past, 1.8)
        self.echo = mix(self.echo, dirt + 0.03, blur(hidden, 1.2))
        self.echo = add(self.echo, crest * (hidden[-1] > 0.9) * np.exp(0.25 * self.patches))


def _heart(heart: _Body, rng: np.random.Generator) -> None:
    """An apical, subcostal, short-axis or long-axis view, sometimes with pericardial fluid."""
    heart.fill(float(np.exp(rng.uniform(-3, -1.1))), rng.uniform(0.3, 0.6))
    muscle, blood, lining = rng.uniform(0.12, 0.45), rng.uniform(0, 0.08), rng.uniform(0, 0.45)
    view = rng.integers(4)
    turn = (0, -1.1, 0, -1.25)[view] + rng.normal(0, 0.2)
    heart.place(rng.normal(0, 0.07), rng.uniform(0.4, 0.62), turn, rng.uniform(0.75, 1.6))
    width, height = ((0.27, 0.42), (0.25, 0.4), (0.3, 0.3), (0.27, 0.55))[view]
    if rng.random() < 0.3:
        heart.oval(0, 0, 1.3 * width, 1.15 * height, blood, rng.uniform(0.5, 1))
    heart.oval(0, 0, width, height, muscle, rng.uniform(0.1, 0.9))
    if view < 2:
        chambers = [(0.09, -0.12, 0.1, 0.23), (-0.14, -0.06, 0.075, 0.17)]
        chambers += [(0.1, 0.25, 0.1, 0.12), (-0.12, 0.24, 0.09, 0.11)]
    elif view == 2:
        heart.oval(-0.09, -0.12, 0.22, 0.13, blood, lining)
        heart.oval(0.03, 0.05, 0.21, 0.2, muscle, lining)
        chambers = [(0.03, 0.05, 0.13, 0.12)]
    else:
        chambers = [(-0.05, -0.18, 0.12, 0.29), (0.18, 0.05, 0.06, 0.24)]
        chambers += [(0.03, 0.27, 0.065, 0.18), (-0.14, 0.27, 0.085, 0.15)]
    for chamber in chambers:
        heart.oval(*chamber, blood, lining)
    for _ in range(rng.integers(4)):  # valve leaflets and papillary muscles
        (x, y), (wide, high) = rng.normal((0.03, 0.08), 0.06), rng.uniform(0.008, 0.05, 2)
        heart.oval(x, y, wide, high, 1.4 * muscle)


def _abdomen(body: _Body, rng: np.random.Generator) -> None:
    """Liver or spleen with its vessels, and the origin placed behind it for another organ."""
    body.fill(rng.uniform(0.2, 0.45), rng.uniform(0.2, 0.45))
    size = rng.uniform((0.4, 0.3), (0.9, 0.7)).tolist()
    body.oval(rng.normal(0, 0.15), 0.2, size[0], size[1], rng.uniform(0.18, 0.4), 0.6)
    for _ in range(rng.integers(4)):
        (x, y), (wide, high) = rng.uniform((-0.4, 0.2), (0.4, 0.7)), rng.uniform(0.008, 0.035, 2)
        body.oval(x, y, wide, high, 0.06, 0.4)
    body.place(
        rng.normal(0, 0.08), rng.uniform(0.4, 0.6), rng.normal(0, 0.35), rng.uniform(0.8, 1.3)
    )


def _liver(body: _Body, rng: np.random.Generator) -> None:
    _abdomen(body, rng)
    for _ in range(rng.integers(1, 4)):
        body.place(rng.normal(0, 0.12), rng.normal(0.5, 0.12), rng.uniform(0, np.pi), 1)
        body.oval(0, 0, rng.uniform(0.04, 0.25), rng.uniform(0.015, 0.04), 0.03, 0.6)
    if rng.random() < 0.3:  # a mass
        body.oval(0, 0, 0.1, 0.09, rng.uniform(0.12, 0.55))


def _kidney(body: _Body, rng: np.random.Generator) -> None:
    _abdomen(body, rng)
    length = rng.uniform(0.2, 0.42)
    if rng.random() < 0.2:  # free fluid round it
        body.oval(-0.03, -0.04, 1.1 * length, 0.19, 0.03)
    body.oval(0, 0, length, 0.17, rng.uniform(0.12, 0.28), rng.uniform(0.4, 0.9))
    for angle in rng.uniform(0, 2 * np.pi, 4):
        body.oval(0.7 * length * np.cos(angle), 0.1 * np.sin(angle), 0.03, 0.025, 0.11)
    for _ in range(3):
        x, y = rng.normal(0, (0.22 * length, 0.015))
        body.oval(x, y, 0.35 * length, 0.045, rng.uniform(0.45, 0.75))
    if rng.random() < 0.3:  # hydronephrosis
        body.oval(0, 0.01, 0.4 * length, rng.uniform(0.03, 0.08), 0.03)


def _gallbladder(body: _Body, rng: np.random.Generator) -> None:
    _abdomen(body, rng)
    height = rng.uniform(0.07, 0.22)
    body.oval(0, -0.05, height * rng.uniform(1, 2.5), height, 0.02, rng.uniform(0.3, 0.9))
    if rng.random() < 0.4:
        body.shade(body.oval(rng.normal(0, 0.05), 0.7 * height - 0.05, 0.04, 0.03, 0.8), 0.8, 0.1)


def _bladder(body: _Body, rng: np.random.Generator) -> None:
    """Or a womb, when something floats in it."""
    body.fill(rng.uniform(0.2, 0.45), rng.uniform(0.25, 0.5))
    body.place(rng.normal(0, 0.06), rng.uniform(0.35, 0.55), rng.normal(0, 0.2), 1)
    body.oval(0, 0.3, 0.25, 0.14, rng.uniform(0.15, 0.3), 0.3)
    body.oval(0, 0, rng.uniform(0.17, 0.4), rng.uniform(0.13, 0.28), 0.02, 0.5)
    if rng.random() < 0.35:
        size = rng.uniform(0.07, 0.24)
        body.oval(rng.normal(0, 0.05), 0.06, 1.25 * size, size, rng.uniform(0.1, 0.3), 0.9)


def _vessels(body: _Body, rng: np.random.Generator) -> None:
    """The aorta and vena cava, or under a linear probe the vessels of the neck or groin."""
    _abdomen(body, rng)
    radius = rng.uniform(0.04, 0.12)
    if rng.random() < 0.5:
        body.oval(0, 0.05, 0.9, radius, 0.03, 0.7)
        return
    body.oval(-0.2, 0.02, 0.11, 0.06, 0.04, 0.5)
    radius *= rng.uniform(1, 2.2)  # up to an aneurysm, lined with clot
    body.oval(0.08, 0, radius, radius, rng.uniform(0.02, 0.14), 0.7)


def _bowel(body: _Body, rng: np.random.Generator) -> None:
    body.fill(rng.uniform(0.22, 0.42), rng.uniform(0.25, 0.5))
    if rng.random() < 0.25:  # ascites
        body.oval(0, 0.3, 0.6, 0.3, 0.03)
    for _ in range(rng.integers(2, 5)):
        body.place(rng.uniform(-0.4, 0.4), rng.uniform(0.35, 0.75), rng.normal(0, 0.5), 1)
        high = rng.uniform(0.06, 0.14)
        wide = high * rng.uniform(1, 2.2)
        body.oval(0, 0, wide, high, 0.11, 0.5)
        lumen = body.oval(0, 0, 0.75 * wide, 0.7 * high, rng.uniform(0.04, 0.4), 0.5)
        if rng.random() < 0.3:
            body.shade(lumen, 0.6, rng.uniform(0.15, 0.4))


def _gland(body: _Body, rng: np.random.Generator) -> None:
    """Breast or thyroid, with nodules, cysts or an abscess."""
    body.oval(rng.normal(0, 0.2), 0.45, 0.9, rng.uniform(0.15, 0.35), rng.uniform(0.3, 0.55), 0.4)
    body.echo *= np.exp(rng.uniform(0, 0.3) * body.patches)
    for _ in range(rng.integers(3)):
        body.place(rng.normal(0, 0.2), rng.uniform(0.25, 0.55), rng.normal(0, 0.3), 1)
        high = rng.uniform(0.05, 0.2)
        body.oval(
            0, 0, high * rng.uniform(1, 1.9), high, rng.uniform(0.02, 0.2), rng.uniform(0, 0.4)
        )


def _muscle(body: _Body, rng: np.random.Generator) -> None:
    """Muscle under muscle, often down to a bone."""
    probe = body.probe
    for index, top in enumerate(np.sort(rng.uniform(0.25, 0.8, rng.integers(1, 3))).tolist()):
        under = body.y - top + rng.normal(0, 0.12) * body.x
        along = under + rng.normal(0, 0.3) * body.x
        fibres = body.textures(f"fibres {index}", body.x * rng.uniform(5, 25), along * 65)
        muscle = rng.uniform(0.15, 0.36) * np.exp(
            rng.uniform(0.15, 0.4) * fibres + 0.12 * body.patches
        )
        sheet = rng.uniform(0.3, 0.8) * probe.line(under * probe.depth_cm, rng.uniform(1, 2.5))
        body.echo = add(mix(body.echo, muscle, step(under, 0.02)), sheet)
    if rng.random() < 0.45:
        size = rng.uniform(0.12, 0.35)
        top = rng.uniform(0.45, 0.8)
        body.shade(body.oval(rng.normal(0, 0.15), top + size, 1.2 * size, size, 0.3), 0.8, 0.08)


_Organ = Callable[[_Body, np.random.Generator], None]
_ORGANS: dict[BeamKind, tuple[_Organ, ...]] = {
    BeamKind.LINEAR: (_muscle, _muscle, _gland, _gland, _gland, _vessels, _bowel, _liver),
    BeamKind.CONVEX: (_liver, _kidney, _kidney, _gallbladder, _bladder, _vessels, _bowel, _heart),
    BeamKind.SECTOR: (*6 * (_heart,), _liver, _kidney, _vessels, _bladder),
}


def draw_organ(
    probe: Probe, wall: np.ndarray, below: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """The echoes of some organ that this probe is used on, under `wall`, and whether it beats."""
    body = _Body(probe, wall, rng)
    organ = _ORGANS[probe.kind][rng.integers(len(_ORGANS[probe.kind]))]
    organ(body, rng)
    # Walls drop out where they slant, so that no real outline is as whole as a drawn one.
    murk, size = rng.uniform(0, 1 if probe.half_angle else 0.6), probe.shape[1]
    dropout = body.textures("dropout", 4 * body.x, 4 * body.y) + 0.5 * body.patches
    echo = body.echo * np.exp(0.45 * murk * np.minimum(dropout, 0.9) - rng.uniform(0, 0.9) * body.y)
    echo = mix(echo, blur(echo, size / 25, size / 60), 0.55 * murk)
    echo = add(echo, 0.15 * murk * np.exp(0.3 * body.patches - 3 * body.y))
    echo *= 1 + rng.uniform(0, 1.8) * np.cumsum(body.fluid, axis=0) / len(echo)
    echo = mix(wall, echo, step(below, rng.uniform(0.02, 0.08) * probe.depth_cm))
    return add(echo, rng.uniform(0, 0.45) * probe.line(below)), organ is _heart
