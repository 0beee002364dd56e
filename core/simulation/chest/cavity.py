"""What sound can cross under the pleura: fluid, airless lung, and the abdomen."""

import numpy as np

from .anatomy import Anatomy, Base, Effusion, Lesion, Pose
from .fields import Textures, add, behind, bell, mix, step
from .probe import Probe


class Cavity:
    """The inside of the chest at one moment, as if air hid nothing.

    Attributes:
        echo: What its tissues return.
        air, fluid, solid, organ, spine: Where aerated lung, fluid, airless lung, the abdomen and
            the spine's shadow lie, each 0 to 1.
    """

    def __init__(
        self, probe: Probe, below: np.ndarray, anatomy: Anatomy, pose: Pose, textures: Textures
    ) -> None:
        self._probe, self._below, self._textures = probe, below, textures
        self._x, self._murk = probe.x - pose.slide_cm, anatomy.murk
        self._edge = (1.5 + 3 * self._murk**2) * probe.row_cm
        scale = 0.13 * probe.depth_cm
        self._patches = textures("murk", self._x / scale, below / scale)
        self._patches += 0.6 * textures("clouds", self._x / (0.4 * scale), below / (0.25 * scale))
        self._grain = max(2.2 * probe.pulse_cm, 1.3 * probe.row_cm)
        self.air = step(below, 1.5 * probe.row_cm)
        self.echo = self.fluid = self.solid = self.organ = self.spine = np.zeros_like(below)
        self._under_lung = below
        if anatomy.effusion:
            self._add_effusion(anatomy.effusion, pose)
        for lesion in anatomy.lesions if pose.lesions else ():
            self._add_lesion(lesion, pose.lesions)
        if anatomy.base:
            self._add_base(anatomy.base)
        self.echo = self.echo * np.exp(0.3 * self._murk * (self._patches - 0.3))

    def _add_effusion(self, effusion: Effusion, pose: Pose) -> None:
        x, below, textures = self._x, self._below, self._textures
        # Breathing in brings the lung toward the wall, the sinusoid sign, and flaps its tip.
        from_tip = np.maximum(effusion.tip_cm - x, 0)
        top = (
            effusion.depth_cm
            - 0.35 * min(effusion.depth_cm, 1.5) * pose.slide_cm
            + effusion.slope * x
        )
        top += (effusion.curl - 0.6 * pose.slide_cm * (effusion.collapsed_cm > 0)) * np.exp(
            -from_tip
        )
        top += 0.05 * effusion.depth_cm * (textures("lung", x / 1.8) + self._murk * self._patches)
        self._under_lung = under = below - np.maximum(top, 0)
        thickness = effusion.taper * (0.6 * np.sqrt(from_tip) + 0.3 * from_tip**1.5)
        thickness *= 1 + 0.2 * textures("lobes", x / 1.2)
        lung = step(np.minimum(under, thickness - under), self._edge) * step(from_tip - 0.06, 0.12)
        self.fluid = self.air * (1 - lung)
        self.air = self.air * lung
        # The wall's reverberations spill a little way into fluid.
        self.echo = effusion.echo + (0.07 + 0.1 * self._murk) * np.exp(
            -np.abs(below) / (0.3 + 1.5 * self._murk**2)
        )
        self.echo *= 1 + 0.2 * textures("debris", x / self._grain, below / self._grain)
        if effusion.septa:
            web = bell(textures("web", x / 1.6, below / 1.6), 0.16)
            self.echo = add(self.echo, effusion.septa * web * step(textures("holes", x, below), 2))
        if effusion.collapsed_cm:
            aerated = from_tip - effusion.collapsed_cm + 0.35 * self._ragged(0.6)
            self._solidify(aerated, 2.5, effusion.lung_echo, effusion.bronchograms)
            self.echo = add(self.echo, 0.3 * self.solid * self._probe.line(under, 1.5))

    def _add_lesion(self, lesion: Lesion, in_plane: float) -> None:
        down = np.maximum(self._under_lung, 0) / (lesion.depth_cm * in_plane)
        across = np.abs((self._x - lesion.at_cm) / (lesion.width_cm / 2) - lesion.lean * down)
        reach = mix(add(across, down), across + down, lesion.wedge)
        size = min(lesion.width_cm / 2, lesion.depth_cm)
        tears = lesion.torn * min(size, 1.6) * self._ragged(0.12 + 0.25 * min(size, 2))
        self._solidify((reach - 1) * size + tears, size, lesion.echo, lesion.bronchograms)

    def _ragged(self, grain: float) -> np.ndarray:
        x, y = self._x / grain, self._below / grain
        return self._textures("tears", x, y) + 0.45 * self._textures("shreds", 2.6 * x, 2.6 * y)

    def _solidify(self, outside: np.ndarray, size: float, echo: float, bronchi: float) -> None:
        """Take the air from the lung where `outside`, a distance in cm, is negative."""
        x, y, grain, textures = self._x, self._below, self._grain, self._textures
        solid = self.air * step(-outside, self._edge)
        flesh = echo * (1 + 0.16 * textures("flesh", x / (3 * grain), y / (2 * grain)))
        # Air is left in dots and branches, and in more of them toward aerated lung.
        near_air = np.exp(np.minimum(outside, 0) / (0.35 * size))
        dots = textures("dots", x / (1.7 * grain), y / grain) + 0.9 * near_air + 1.3 * bronchi
        branches = bell(textures("branches", (x + 0.7 * y) / 1.1, (y - 0.7 * x) / 2.8), 0.16)
        air = step(dots + 1.5 * bronchi * branches - 3.0, 1.4) * step(y - 0.2, 0.3)
        air *= 0.55 + 0.16 * textures("sparkle", x / 0.5, y / 0.5)
        # Lung that is partly aerated is a bright cloud.
        clouds = textures("islands", x / (0.25 + 0.2 * size), y / (0.2 + 0.15 * size))
        flesh += 0.3 * self._murk * step(clouds + 2.2 * near_air + bronchi - 2.6, 2)
        self.echo = mix(
            self.echo, add(flesh, air), solid / np.maximum(self.air, 0.01) * step(self.air - 0.5, 1)
        )
        self.solid, self.air = self.solid + solid, self.air - solid

    def _add_base(self, base: Base) -> None:
        probe, textures, below = self._probe, self._textures, self._below
        half = 0.56 * base.spine_cm
        x = self._x - base.at_cm - base.lean * base.dome_cm * below / half
        # The dome is half an ellipse, which meets the wall at a slant.
        long = base.dome_cm / 0.56
        across, down = np.minimum(x - 0.44 * long, 0) / long, (below - 0.9 * half) / half
        reach = add(across, down) + 1e-3
        slope = add(across / long, down / half) + 1e-3 / half
        outside = (reach - 1 + 0.025 * textures("dome", x / 2.5, below / 2.5)) * reach / slope
        # Past the angle, the diaphragm lies against the wall and there is no room for lung.
        outside = np.minimum(outside, np.maximum(base.at_cm - self._x, below - 0.9 * half))
        inside = step(-outside, self._edge)

        veins = textures("veins", x / 1.3, below / 0.8)
        organ = base.echo * (
            1 + 0.1 * textures("liver", x / (2 * self._grain), below / self._grain)
        )
        organ *= 1 - 0.8 * step(veins - 2.2, 0.4) + 0.35 * bell(veins - 1.85, 0.15)
        organ *= np.exp(-0.06 * self._murk * np.abs(below))
        if base.kidney:
            kidney = add((x - 4.5) / 4, (below - 1.15 * half + 0.25 * (x - 4.5)) / 2)
            organ *= 1 - 0.35 * step(1 - kidney, 0.1) + bell(kidney - 1, 0.07) + bell(kidney, 0.4)
        facing = 0.5 + 0.5 * np.square(down / half / slope)
        sheet = base.diaphragm * facing * bell(outside + 0.1, 0.1 + 0.014 * np.abs(below))
        sheet *= (1 + 0.2 * textures("sheet", x / 0.6, below / 0.6)) * (
            0.7 + step(below - 2, 4) * 0.3
        )
        self.echo = add(mix(self.echo, organ, inside), sheet)

        bodies = np.abs(np.sin(probe.x * (np.pi / (0.3 * base.spine_cm)) + base.at_cm))
        past = below - base.spine_cm + 0.35 * np.sqrt(bodies) - base.spine_tilt * probe.x
        past += 0.4 * self._murk * self._patches
        self.spine = behind(step(past, self._edge))
        bone = bell(past, 0.2) + 0.55 * bell(past - 0.3 - self._murk, 0.9 + 1.5 * self._murk)
        bone *= (0.2 + 0.3 * bodies) * (1 + 0.2 * textures("bone", probe.x / 0.6, below / 0.3))
        self.echo = add(self.echo * (1 - 0.8 * self.spine), bone)
        chest = (1 - inside) * (1 - self.spine)
        self.air, self.fluid, self.solid = self.air * chest, self.fluid * chest, self.solid * chest
        self.organ = inside * (1 - self.spine) * step(below, self._edge)
