"""Distances that a reader measured on a clip's frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from lungline.core.errors import LunglineError

_SHORTEST_SCALE_PX = 20
_LONGEST_SCALE_MM = 400


@dataclass(frozen=True)
class Caliper:
    """`ends` is x0, y0, x1, y1 in the picture's pixels, which are square.

    One with `known_mm` lies between two depth marks, and sets the scale for its reader.
    """

    frame: int
    ends: tuple[float, float, float, float]
    known_mm: float | None = None

    def __post_init__(self) -> None:
        if not (self.frame >= 0 and all(map(math.isfinite, self.ends)) and self.pixels):
            raise LunglineError("A caliper needs two different points on one frame.")
        if self.known_mm is not None and not (
            0 < self.known_mm <= _LONGEST_SCALE_MM and self.pixels >= _SHORTEST_SCALE_PX
        ):
            raise LunglineError("Set the scale from two depth marks that are 40 cm apart or less.")

    @property
    def pixels(self) -> float:
        return math.dist(self.ends[:2], self.ends[2:])


def distances(calipers: Sequence[Caliper], mm_per_pixel: float | None) -> str:
    """One reader's measurements in words. Their own scale wins over the file's `mm_per_pixel`."""
    own = next((each.known_mm / each.pixels for each in calipers if each.known_mm), None)
    scale = own or mm_per_pixel
    lengths = [
        f"{each.pixels * scale:.1f} mm" if scale else f"{each.pixels:.0f} pixels"
        for each in calipers
        if not each.known_mm
    ]
    basis = " (scale set from the depth marks)" if own else " (scale unknown)" * (not scale)
    return ", ".join(lengths) + basis if lengths else ""
