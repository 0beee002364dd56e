"""What a probe hears of a chest at one moment, and exactly where each thing is."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from .anatomy import Anatomy, Line, Pose
from .cavity import Cavity
from .fields import Textures, add, behind, bell, blur, mix, sample, step
from .probe import Probe
from .wall import add_sheath, below_wall, draw_ribs, draw_wall


class Layer(IntEnum):
    """The channels of a mask."""

    WALL = 0
    PLEURA = 1
    SHADOW = 2
    A_LINES = 3
    B_LINES = 4
    CONSOLIDATION = 5
    FLUID = 6
    ORGAN = 7


@dataclass(frozen=True)
class Moment:
    """One moment, before the scanner's speckle and gain.

    Attributes:
        parts: Where each part is, 0 to 1, whether or not a rib hides it.
        lines: Each B-line that is in the scan plane, with its profile across the columns.
        touching: 1 in the columns where aerated lung lies against the wall.
    """

    image: np.ndarray
    parts: dict[Layer, np.ndarray]
    lines: list[tuple[Line, np.ndarray]]
    touching: np.ndarray


class Chest:
    """One patient under one probe.

    Attributes:
        below: Each sample's depth under the parietal pleura, in cm.
        pleura_cm: How far down each beam line the parietal pleura is.
        along_cm: Where each beam line meets it, from the middle of the probe.
        wall, shadow, bone: The wall's echo, the share that ribs take, and their own echo.
    """

    def __init__(
        self,
        probe: Probe,
        anatomy: Anatomy,
        rng: np.random.Generator,
        pleura_cm: np.ndarray | None = None,
    ) -> None:
        self.probe, self.anatomy, self.textures = probe, anatomy, Textures(rng)
        if pleura_cm is None:
            self.below = below_wall(probe, anatomy.wall, self.textures)
        else:
            self.below = probe.range_cm - pleura_cm
        self._inside = behind(step(self.below, 1.5 * probe.row_cm))
        self.pleura_cm = np.maximum(probe.range_to(self._inside), probe.row_cm)
        self.along_cm = probe.x_at(self.pleura_cm)
        self.facing = probe.facing(self.pleura_cm, anatomy.air.spread)
        self.wall = draw_wall(probe, anatomy.wall, self.below, self.textures, rng)
        self.wall = add_sheath(self.wall, probe, anatomy.wall, self.below, self.textures)
        self.wall *= 0.6 + 0.4 * self.facing
        self.shadow = self.bone = np.zeros_like(self.wall)
        if anatomy.ribs:
            self.shadow, self.bone = draw_ribs(
                probe, anatomy.ribs, anatomy.murk, self.below, self.textures
            )

    def echoes(self, pose: Pose, under: np.ndarray | None = None) -> Moment:
        """The chest at this pose. A real frame given as `under` is its wall and its clear lung."""
        probe, anatomy, air = self.probe, self.anatomy, self.anatomy.air
        along = self.along_cm - pose.slide_cm
        image = self.wall if under is None else under
        parts = {Layer.WALL: 1 - self._inside}
        hidden, surface_cm = self._inside, self.pleura_cm
        touching, mirrored = np.ones_like(along), np.zeros_like(along)
        if anatomy.lesions or anatomy.base or anatomy.effusion:
            cavity = Cavity(probe, self.below, anatomy, pose, self.textures)
            hidden = behind(cavity.air)
            surface_cm = np.maximum(probe.range_to(hidden), probe.row_cm)
            soft = probe.shape[1] * (0.006 + 0.016 * anatomy.murk)
            hidden = self._inside * blur(hidden, soft, 0.01 + 0.01 * anatomy.murk * probe.shape[0])
            seen = 1 - hidden
            parts[Layer.CONSOLIDATION], parts[Layer.FLUID] = (
                cavity.solid * seen,
                cavity.fluid * seen,
            )
            parts[Layer.ORGAN] = cavity.organ * seen
            # Fluid takes less from the beam than the scanner makes up for.
            gain = 1 + 0.07 * probe.row_cm * blur(np.cumsum(cavity.fluid, axis=0), 2 * soft)
            deep = mix(cavity.echo, blur(cavity.echo, 2.5 * soft, soft), 0.6 * anatomy.murk)
            image = mix(image, deep * gain, self._inside)
            touching = blur(step(0.16 + self.pleura_cm - surface_cm, 0.16), probe.shape[1] / 90)
            mirrored = blur(step(parts[Layer.ORGAN].sum(0) * probe.row_cm - 0.8, 1.0), 1.0)

        past = probe.range_cm - surface_cm
        way = np.maximum(past, 0) / np.maximum(probe.depth_cm - surface_cm, 0.25 * probe.depth_cm)
        lines, cover, roots, profiles = self._lines(pose, along, past, way)
        clear = touching * (1 - 0.92 * cover)
        if under is None:
            haze, glow, a_lines = self._reverberations(image, surface_cm, along, way, mirrored)
            # A-lines dim round a B-line too.
            a_lines *= clear * np.exp(-3 * blur(roots, probe.shape[1] / 16))
            parts[Layer.A_LINES] = step(a_lines / (glow + 0.05) - 0.55, 0.5) * hidden
            glow = add(mix(haze * touching, glow, np.maximum(clear, mirrored)), a_lines)
        else:
            smooth = np.minimum(under, blur(under, 0.5, probe.shape[0] / 20))
            glow = mix(smooth, under, clear) * (0.5 + 0.5 * touching)
        glow = add(glow, lines * touching)
        surface = self._surface(past, surface_cm, along, roots, touching, mirrored)
        surface *= (1 - 0.7 * self.shadow[-1]) * step(hidden[-1] - 0.8, 0.3)
        if Layer.FLUID in parts:
            tails = 1 + 0.22 * self.textures("tails", along / 0.3)
            deep = air.enhancement * (1 - touching) * (1 - mirrored) * tails
            deep *= np.exp(anatomy.murk * 0.3 * self.textures("windows", along / 1.3))
            glow = add(glow, blur(deep * np.exp(-way / (0.15 + air.reach)), soft))
            # Without air behind it, the parietal pleura is only a faint line.
            image = add(image, 0.3 * air.pleura * self.facing * probe.line(self.below + 0.03))
        if under is not None:
            surface *= 0.7 * np.maximum(1 - touching, roots * air.rough)
            glow = np.maximum(glow, under * touching * step(2 * probe.row_cm - past, 0.1))
        image = add(mix(image, glow, hidden), surface)

        parts[Layer.PLEURA] = bell(probe.range_cm - self.pleura_cm, 0.017 * probe.depth_cm)
        parts[Layer.B_LINES] = cover * hidden * touching
        if under is None:
            image = add(image * (1 - self.shadow), self.bone)
        else:
            image = mix(image, under, self.shadow)
        return Moment(
            image, parts, [(line, across * touching) for line, across in profiles], touching
        )

    def _surface(
        self,
        past: np.ndarray,
        surface_cm: np.ndarray,
        along: np.ndarray,
        roots: np.ndarray,
        touching: np.ndarray,
        mirrored: np.ndarray,
    ) -> np.ndarray:
        """The bright line where sound meets air. Disease thickens and breaks it."""
        probe, air = self.probe, self.anatomy.air
        torn = (1 - touching) * (1 - mirrored) * bool(self.anatomy.lesions)
        rough = np.maximum(air.rough * (0.35 + 0.65 * roots), 0.15 * (1 - touching) + 0.7 * torn)
        grain = max(0.14, 4 * probe.pulse_cm)
        beads = self.textures("beads", along / grain)
        past = past - rough * (0.02 + probe.pulse_cm) * self.textures("pits", along / grain)
        echo = air.pleura * np.maximum(1 + (0.08 + 0.3 * rough) * beads, 0.1)
        echo *= 0.2 + 0.8 * np.maximum(
            probe.facing(surface_cm, air.spread), 0.5 * roots + 0.6 * mirrored + 0.5 * torn
        )
        echo *= step(probe.depth_cm - surface_cm - 3 * probe.row_cm, probe.row_cm)
        echo *= np.exp(0.22 * self.anatomy.murk * self.textures("dropout", self.along_cm / 0.8))
        pulses = air.pulses * (1 + 0.7 * rough + 1.6 * self.anatomy.murk * torn)
        halo = probe.line(past - 2 * probe.pulse_cm, 3.2 * pulses)
        return echo * (0.78 * probe.line(past, pulses) + 0.3 * halo)

    def _reverberations(
        self,
        image: np.ndarray,
        surface_cm: np.ndarray,
        along: np.ndarray,
        way: np.ndarray,
        mirrored: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Air shows nothing of its own, only what lies above it again.

        Returns its even haze, that haze with the wall's pattern in it, and the A-lines.
        """
        probe, air, textures = self.probe, self.anatomy.air, self.textures
        bounces = probe.range_cm / surface_cm
        folded = np.abs(bounces - 2 * np.rint(bounces / 2)) * (surface_cm / probe.row_cm)
        columns = np.arange(probe.shape[1], dtype=np.float32)
        again = sample(blur(image, probe.shape[1] / 90), columns, folded - 1, cv2.BORDER_REPLICATE)
        grain = max(2.5 * probe.pulse_cm, 1.4 * probe.row_cm)
        pattern = 1 + air.mirror * (np.minimum(again / self.anatomy.wall.echo, 2.2) - 1)
        pattern += air.bands * textures(
            "bands", self.along_cm / 1.1, (bounces - 1) * (float(np.median(surface_cm)) / grain)
        )
        pattern += 0.07 * textures("mottle", along / 0.6, way * 3)
        fading = 0.65 * np.exp(-way / air.reach) + 0.35 * np.exp(-way * (4 / air.reach))
        if air.plateau:
            fading = 0.92 * bell(way, air.reach) + 0.08
        open_ = blur(1 - self.shadow[-1], probe.shape[1] / 24)
        shade = np.exp(0.2 * self.anatomy.murk * textures("shade", self.along_cm / 1.4))
        haze = air.haze * (0.3 + 0.7 * self.facing) * shade * fading
        glow = mix(haze * pattern, 0.75 * again * np.exp(-way), mirrored)
        if air.glints:
            glints = textures("glints", self.along_cm / 0.8, probe.range_cm / (1.3 * grain))
            glow += air.glints * step(glints - 2.7, 1.2) * open_

        order = np.maximum(np.rint(bounces), 2)
        a_lines = 0.8 * probe.line(
            (bounces - order) * surface_cm, air.pulses * (0.8 + 0.25 * order)
        )
        a_lines += 0.25 * probe.line((bounces - order) * surface_cm - grain, 4.5)
        # Each is shorter and fainter than the last.

        loss = np.log(np.maximum(self.facing * open_, 1e-3)) * 0.7 + np.log(
            air.a_line_decay, dtype=np.float32
        )
        a_lines *= np.exp(loss * (order - 1)) * (air.a_lines / air.a_line_decay)
        broken = textures("a-lines", self.along_cm / 0.7, order) - 0.5
        return haze, glow, a_lines * np.exp((0.1 + 0.5 * self.anatomy.murk) * broken)

    def _lines(
        self, pose: Pose, along: np.ndarray, past: np.ndarray, way: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[tuple[Line, np.ndarray]]]:
        """The vertical artifacts' echo; the B-lines' cover, everywhere and at the pleura; each."""
        lines, murk = self.anatomy.lines, self.anatomy.murk
        presences = pose.lines if isinstance(pose.lines, tuple) else len(lines) * (pose.lines,)
        column_cm = np.abs(np.gradient(self.along_cm))
        power, cover = np.zeros((2, 2, len(along)), np.float32)
        short, profiles = np.zeros_like(way), []
        for line, presence in zip(lines, presences, strict=True):
            if presence <= 0:
                continue
            widths = np.array([[0.5], [0.5 * line.flare]], np.float32) * line.width_cm
            aside = np.abs(along - line.at_cm)
            if line.confluent:
                across = step(
                    widths - aside, (0.15 + 0.12 * min(line.width_cm, 3)) * (1 + 1.5 * murk)
                )
            else:
                across = bell(aside, 1.2 * np.maximum(widths, 0.65 * column_cm))
            if line.short_cm:
                short += presence * line.echo * across[0] * bell(past, 0.6 * line.short_cm)
                continue
            echo = across if line.confluent else mix(across, across**0.15, 0.15 + 0.35 * murk)
            if line.streaks:
                echo = echo * (1 + line.streaks * self.textures("streaks", along / 0.22))
            power += np.square(echo * (presence * line.echo)) * [[1], [line.kept**2]]
            shown = min(max(2.5 * presence - 0.5, 0), 1)
            cover = np.maximum(cover, shown * step(across - 0.45, 0.6))
            if shown >= 0.5:
                profiles.append((line, across[0]))
        top, bottom = np.sqrt(power)
        down = np.minimum(way, 1)
        echo = mix(top, bottom, down * (1.6 - 0.6 * down))
        echo *= 1 + 0.12 * murk * self.textures("swell", along / 0.7, way * 4)
        echo *= 1 + 0.05 * self.textures("rungs", along / 0.5, past / (2 * self.probe.row_cm))
        return add(echo, short), mix(cover[0], cover[1], down), cover[0], profiles
