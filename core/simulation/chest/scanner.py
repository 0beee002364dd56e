"""What a machine does to echoes: blur, speckle, gain, clutter and noise, drawn at random."""

import numpy as np

from lungline.core.media.beam import BeamKind

from .fields import Textures, add, blur, mix, step
from .probe import Probe


class Scanner:
    """One machine's settings.

    Attributes:
        contact: 1 in the columns where the probe touches the skin and hears well.
        window: 1 where the beam is on the screen, which may cut off a fan's corners.
    """

    def __init__(self, probe: Probe, rng: np.random.Generator) -> None:
        self._probe, self._rng, self._textures = probe, rng, Textures(rng)
        rows, columns = probe.shape
        linear, sector = probe.kind is BeamKind.LINEAR, probe.kind is BeamKind.SECTOR
        down = probe.range_cm / probe.depth_cm
        self._blur = columns / 96 * (rng.uniform(0.3, 0.8) if linear else rng.uniform(0.4, 1.3))
        # A fan's lines crowd near its apex, and any beam widens past its focus.
        self._smear = step(down - 0.7, 0.9) * rng.random() + step(0.15 - down, 0.3) * sector
        self._grain = self._blur * rng.uniform(1.4, 3.6), rows / 96 * rng.uniform(0.6, 1.3)
        self._speckle = rng.triangular(0.02, 0.06, 0.22 if linear else 0.16)
        self._raw = rng.uniform(0.5, 1) if rng.random() < 0.2 + 0.35 * linear else 0.25
        self._noise = rng.uniform(0, 0.1) ** 1.5 * 2 * (0.4 + down)

        self.contact = np.ones(columns, np.float32)
        for side in (-1, 1):
            if rng.random() < 0.22:
                edge = rng.uniform(0.75 if linear else 0.5, 1)
                self.contact *= 1 - 0.92 * step(side * probe.across - edge, rng.uniform(0.1, 0.4))
        sides = 1 - rng.uniform(0, 0.3 if linear else 0.65) * np.abs(probe.across) ** 3
        slope = np.exp(
            rng.uniform(-1.2, 0.35) * (down - 0.3) + 0.1 * self._textures("gain", down * 4)
        )
        slope *= 1 - rng.uniform(0, 0.6) * (rng.random() < 0.4) * step(0.12 - down, 0.3)
        shade = self._textures("shade", probe.across * rng.uniform(1.5, 3.5), down * 1.2)
        self._gain = slope * sides * self.contact * np.exp(rng.uniform(0, 0.2) * shade)
        rings = 1 + 0.35 * self._textures("rings", probe.across * 0.7, down * 60)
        self._clutter = rng.uniform(0, 0.55 if sector else 0.15) * rings
        self._clutter *= np.exp(-probe.range_cm / rng.uniform(0.4, 1.8 if sector else 0.8))
        self._level, self._black = rng.uniform(0.85, 1.5), max(rng.uniform(-0.09, 0.06), 0)
        self._gamma = rng.uniform(0.75, 1.3)
        self.window = np.ones(probe.shape, np.float32)
        if not linear and rng.random() < 0.55:
            self.window *= np.abs(probe.x) < rng.uniform(0.6, 1) * probe.x.max()
            if rng.random() < 0.4:
                self.window *= probe.y > -rng.uniform(0, 0.2) * probe.y[0, 0]

    def speckle(self, moved: np.ndarray | float, frames: float = 1.0) -> np.ndarray:
        """Speckle around 1, averaged over `frames`. Where tissue has `moved`, it is all new."""
        rows, columns = self._probe.shape
        x = np.arange(columns, dtype=np.float32) / self._grain[0]
        y = np.arange(rows, dtype=np.float32)[:, None] / self._grain[1]
        new = np.maximum(self._raw, 0.85 * moved, dtype=np.float32)
        fresh = self._textures("fresh", x + self._rng.uniform(0, 96), y + self._rng.uniform(0, 96))
        grain = np.sqrt(1 - new**2) * self._textures("still", x, y) + new * fresh / frames**0.5
        return 1 + self._speckle * grain

    def show(
        self, echoes: np.ndarray, moved: np.ndarray | float, frames: float = 1.0
    ) -> np.ndarray:
        """The picture, 0 to 1."""
        image = mix(blur(echoes, self._blur), blur(echoes, 2.6 * self._blur, 0.5), self._smear)
        image = add(add(image * self._gain, self._clutter), self._noise) * self.speckle(
            moved, frames
        )
        image = np.maximum(image * self._level - self._black, 0) ** self._gamma
        return np.tanh(1.1 * image) * self.window
