"""The phantom's anatomy in beam coordinates: chest wall, ribs, pleural line and A-lines."""

import cv2
import numpy as np

from lungline.core.media.beam import BeamKind

from .phantom_scene import Scene
from .texture import add_echo, centres, smooth_noise

ROWS, COLUMNS = 208, 144
RIB_SPACE_CM = 2.5
RIB_WIDTH_CM = 1.35
RIB_PITCH_CM = RIB_SPACE_CM + RIB_WIDTH_CM
RIB_ABOVE_PLEURA_CM = 0.6
LINEAR_WIDTH_CM = 4.6
# From the fan's apex to the skin in cm, and half the fan's angle in radians.
FANS = {BeamKind.CONVEX: (5.0, np.radians(29)), BeamKind.SECTOR: (1.1, np.radians(37))}


class Chest:
    """One patient under one probe. Arrays run across the beam's columns unless they are images.

    Attributes:
        along_cm: Where each beam line meets the pleura, measured along it from the middle.
        pleura_cm: How far down each beam line that is.
        open: 1 where sound reaches the pleura, 0 behind a rib.
    """

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self.scene = scene
        self.range_cm = centres(ROWS)[:, None] * scene.depth_cm
        across = 2 * centres(COLUMNS) - 1
        wall_cm = scene.chest_wall_cm
        if scene.probe is BeamKind.LINEAR:
            angle = np.zeros_like(across)
            self.along_cm = across * LINEAR_WIDTH_CM / 2
            flat_cm = np.full_like(across, wall_cm)
        else:
            radius_cm, half_angle = FANS[scene.probe]
            angle = across * np.float32(half_angle)
            flat_cm = (radius_cm + wall_cm) / np.cos(angle) - radius_cm
            self.along_cm = (radius_cm + wall_cm) * np.tan(angle)
        tilt = rng.uniform(-0.04, 0.04) * self.along_cm
        sag = 0.012 * self.along_cm**2  # the chest curves away on both sides
        self.pleura_cm = flat_cm + tilt + 0.014 * self._ripple(6, rng) + sag
        # The pleura is a mirror: it returns most where the beam meets it squarely.
        self.squareness = 0.3 + 0.7 * np.exp(-((angle / 0.38) ** 2) - 0.2 * across**4)

        self.middle_cm = rng.uniform(-0.2, 0.2)
        from_rib_cm = (self.along_cm - self.middle_cm) % RIB_PITCH_CM - RIB_PITCH_CM / 2
        self.on_rib = np.abs(from_rib_cm) / (RIB_WIDTH_CM / 2)  # 0 at a rib's crest, 1 at its edge
        self.rib_top_cm = self.pleura_cm - RIB_ABOVE_PLEURA_CM + 0.3 * self.on_rib**2.4
        self.open = _step(self.on_rib - 1, 0.5) if scene.ribs else np.ones_like(across)

        wall = self._wall(rng)
        tissue = wall + _step(self.range_cm - self.pleura_cm, 0.1) * (self._air(wall, rng) - wall)
        self._tissue = add_echo(tissue, self._pleural_line(rng)).astype(np.float32)
        self._a_lines = self._echoes_of_pleura(rng).astype(np.float32)
        self.shadow, self.bone = self._ribs(rng)

    @property
    def pleura(self) -> np.ndarray:
        """The pleural line's depth in each column, as a fraction of the beam's."""
        return self.pleura_cm / self.scene.depth_cm

    def unshadowed(self, aeration: float | np.ndarray = 1.0) -> np.ndarray:
        """The picture as if the ribs were glass. A-lines fade where `aeration` falls below 1."""
        return add_echo(self._tissue, self._a_lines * aeration).astype(np.float32)

    def u_of(self, along_cm: float) -> float:
        """The beam coordinate of a point on the pleura; beyond 0 to 1 when out of sight."""
        seen = float(np.clip(along_cm, self.along_cm[0], self.along_cm[-1]))
        beyond = (along_cm - seen) / float(np.ptp(self.along_cm))
        return float(np.interp(seen, self.along_cm, centres(COLUMNS))) + beyond

    def span_of(self, along_cm: float, width_cm: float) -> float:
        """The share of the beam's width that a stretch of pleura takes."""
        return self.u_of(along_cm + width_cm / 2) - self.u_of(along_cm - width_cm / 2)

    def is_open(self, u: float) -> bool:
        """Whether the pleura at `u` is inside the beam and clear of the ribs' shadows."""
        return 0 <= u < 1 and bool(self.open[int(u * COLUMNS)] > 0.5)

    def pleura_at(self, u: float) -> float:
        return float(np.interp(u, centres(COLUMNS), self.pleura))

    def rib_top_at(self, u: float) -> float:
        return float(np.interp(u, centres(COLUMNS), self.rib_top_cm)) / self.scene.depth_cm

    def _ripple(self, cells: int, rng: np.random.Generator) -> np.ndarray:
        return smooth_noise((1, COLUMNS), (1, cells), rng)[0]

    def _line(self, at_cm: np.ndarray, thickness_cm: float) -> np.ndarray:
        """A bright interface, never thinner than a row, which would make it flicker with depth."""
        thickness_cm = max(thickness_cm, 0.9 * self.scene.depth_cm / ROWS)
        return np.exp(-np.minimum(((self.range_cm - at_cm) / thickness_cm) ** 2, 30))

    def _wall(self, rng: np.random.Generator) -> np.ndarray:
        """Skin, fat and muscle, in layers that follow the probe on top and the pleura below."""
        level = self.range_cm / self.pleura_cm + 0.012 * smooth_noise((ROWS, COLUMNS), (20, 7), rng)
        strands = smooth_noise((128, COLUMNS), (int(16 * self.scene.chest_wall_cm), 11), rng)
        strands = _follow(strands, level)
        tone = np.interp(
            level, [0, 0.07, 0.13, 0.3, 0.45, 0.7, 1], [0.4, 0.36, 0.21, 0.23, 0.3, 0.24, 0.25]
        )
        wall = tone * (1 + 0.15 * strands) + 0.09 * np.maximum(strands - 0.5, 0)
        for level_of_fascia in (0.06, rng.uniform(0.28, 0.38), rng.uniform(0.52, 0.62)):
            at_cm = self.pleura_cm * level_of_fascia + 0.04 * self._ripple(8, rng)
            brightness = np.clip(0.36 + 0.12 * self._ripple(14, rng), 0, 1) * self.squareness
            wall = add_echo(wall, brightness * self._line(at_cm, 0.04))
        return (wall * (0.55 + 0.5 * self.squareness)).astype(np.float32)

    def _air(self, wall: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Air shows nothing of its own: only the chest wall again, fainter each time."""
        bounces = self.range_cm / self.pleura_cm
        below_cm = np.maximum(self.range_cm - self.pleura_cm, 0)
        repeat = _follow(wall, bounces % 1 * self.pleura) / wall[0:8].mean()
        glow = (0.17 * np.exp(-below_cm / 12) + 0.22 * np.exp(-below_cm / 2)) * self.squareness**0.6
        mottle = 0.07 * smooth_noise(wall.shape, (9, 9), rng)
        mottle += 0.05 * smooth_noise(wall.shape, (3, 22), rng)
        mottle += 0.06 * smooth_noise(wall.shape, (90, 12), rng)
        return glow * (0.65 + 0.42 * repeat + mottle)

    def _echoes_of_pleura(self, rng: np.random.Generator) -> np.ndarray:
        """A-lines: at multiples of the pleura's depth, each shorter and fainter than the last."""
        lines = np.zeros((ROWS, COLUMNS))
        for order in range(2, int(self.scene.depth_cm / self.scene.chest_wall_cm) + 1):
            brightness = 0.46 * 0.6 ** (order - 2) * self.squareness ** (0.9 * order)
            brightness = (
                brightness * _step(self.on_rib - 1.1 - 0.06 * order, 0.9) ** self.scene.ribs
            )
            lines += brightness * self._interface(order * self.pleura_cm, 0.04 + 0.01 * order, rng)
        return lines

    def _pleural_line(self, rng: np.random.Generator) -> np.ndarray:
        return 0.64 * self.squareness**0.7 * self._interface(self.pleura_cm, 0.06, rng)

    def _interface(
        self, at_cm: np.ndarray, thickness_cm: float, rng: np.random.Generator
    ) -> np.ndarray:
        """A line as scanners show one: uneven, with a halo and a broken second line under it."""
        pulse = 0.6 if self.scene.probe is BeamKind.LINEAR else 1  # a higher frequency is sharper
        thickness_cm *= pulse
        line = (1 + 0.14 * self._ripple(18, rng)) * self._line(at_cm, thickness_cm)
        ring = (0.35 + 0.18 * self._ripple(12, rng)) * self._line(
            at_cm + 0.16 * pulse, thickness_cm
        )
        return np.maximum(line, ring) * 0.8 + 0.3 * self._line(at_cm + 0.05, 4 * thickness_cm)

    def _ribs(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The share of each echo that the ribs let through, and the echo of their own surface."""
        if not self.scene.ribs:
            return np.ones((ROWS, COLUMNS), np.float32), np.zeros((ROWS, COLUMNS), np.float32)
        under = _step(self.range_cm - self.rib_top_cm - 0.15, 0.35)
        # Sound bends round a rib, so its shadow's edges soften with depth.
        edge = 1.1 + 0.1 * np.maximum(self.range_cm - self.pleura_cm, 0)
        darkness = 0.56 + 0.28 * _step(self.range_cm - self.pleura_cm - 0.8, 3.0)
        ragged = 0.07 * smooth_noise((ROWS, COLUMNS), (14, 12), rng)
        shadow = 1 - darkness * under * _step(0.98 - self.on_rib + ragged, edge)
        shadow *= 1 - 0.6 * self._line(self.pleura_cm, 0.16) * (1 - self.open)
        crest = 0.7 * np.exp(-((self.on_rib / 0.75) ** 2)) * (1 + 0.12 * self._ripple(24, rng))
        bone = crest * self.squareness**0.5 * self._interface(self.rib_top_cm, 0.06, rng)
        return shadow.astype(np.float32), bone.astype(np.float32)


def _step(value: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    """0 to 1 as `value` passes zero, smoothly over `width`."""
    ramp = np.clip(value / width + 0.5, 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def _follow(image: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Read each column of `image` at `level`, a fraction of its height."""
    columns = np.broadcast_to(np.arange(COLUMNS, dtype=np.float32), level.shape)
    rows = (level * image.shape[0]).astype(np.float32)
    return cv2.remap(image, columns.copy(), rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
