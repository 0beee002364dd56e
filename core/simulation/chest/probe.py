"""Where each sample of a beam lies in the body."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lungline.core.media.beam import BeamKind
from lungline.core.simulation.texture import centres

from .fields import bell, blur


@dataclass(frozen=True)
class Probe:
    """A probe and its depth setting, sampled on `shape` (rows, columns).

    Attributes:
        face_cm: The width of a linear probe, or the distance from a fan's apex to the skin.
        half_angle: Half of a fan's opening in radians, and 0 for a linear probe.
        pulse_cm: Half the thickness with which it shows a thin reflector.
    """

    kind: BeamKind
    depth_cm: float
    face_cm: float
    half_angle: float
    pulse_cm: float
    shape: tuple[int, int]

    @property
    def row_cm(self) -> float:
        return self.depth_cm / self.shape[0]

    @cached_property
    def range_cm(self) -> np.ndarray:
        """How far each row is from the skin, as a column."""
        return centres(self.shape[0])[:, None] * self.depth_cm

    @cached_property
    def across(self) -> np.ndarray:
        """-1 to 1 over the columns."""
        return 2 * centres(self.shape[1]) - 1

    @cached_property
    def x(self) -> np.ndarray:
        """Centimetres along the skin from the middle of the probe."""
        return self.x_at(self.range_cm + 0 * self.across)

    @cached_property
    def y(self) -> np.ndarray:
        """Centimetres under the skin."""
        angle = self.across * self.half_angle
        # The skin partly follows a curved probe that is pressed into it.
        pressed = 1 - 0.7 * np.exp(-self.range_cm / 4)
        return self.range_cm * np.cos(angle) - self.face_cm * (1 - np.cos(angle)) * pressed * 0.6

    def x_at(self, range_cm: np.ndarray) -> np.ndarray:
        """`x` where each beam line has gone this far."""
        if not self.half_angle:
            return self.across * (self.face_cm / 2) + 0 * range_cm
        return (self.face_cm + range_cm) * np.sin(self.across * self.half_angle)

    def width_at(self, range_cm: np.ndarray) -> np.ndarray:
        """The beam's width in cm, measured along its arc."""
        if not self.half_angle:
            return self.face_cm + 0 * range_cm
        return 2 * self.half_angle * (self.face_cm + range_cm)

    def range_to(self, beyond: np.ndarray) -> np.ndarray:
        """How far each beam line goes before `beyond` turns from 0 to 1."""
        return (self.shape[0] - beyond.sum(axis=0)) * self.row_cm

    def line(self, distance_cm: np.ndarray, pulses: float | np.ndarray = 1.0) -> np.ndarray:
        """A bright interface. It is never thinner than a row, which would make it flicker."""
        return bell(distance_cm, pulses * max(self.pulse_cm, 0.75 * self.row_cm))

    def facing(self, range_cm: np.ndarray, spread: float) -> np.ndarray:
        """1 where a mirror at this range faces the probe, and less as it turns by `spread` rad."""
        slope = np.gradient(blur(range_cm, self.shape[1] / 40)) * self.shape[1]
        return bell(np.arctan(slope / self.width_at(range_cm)), spread)
