"""Boxes around findings: their geometry and overlap."""

from dataclasses import dataclass
from enum import StrEnum


class BoxLabel(StrEnum):
    """What a box encloses: the two classes of Kessler et al., Figure 2."""

    CONSOLIDATION = "consolidation"
    PLEURAL_LINE = "pleural_line"

    @property
    def text(self) -> str:
        return self.value.replace("_", " ").capitalize()


@dataclass(frozen=True, slots=True)
class Box:
    """An upright rectangle in fractions of the picture, from its top left corner.

    >>> Box(0.25, 0.5, 0.75, 1.0).in_pixels((200, 100))
    (50.0, 50.0, 150.0, 100.0)
    """

    x0: float
    y0: float
    x1: float
    y1: float

    def __post_init__(self) -> None:
        if not (0 <= self.x0 < self.x1 <= 1 and 0 <= self.y0 < self.y1 <= 1):
            raise ValueError(f"A box needs an area and must lie inside the picture: {self}")

    @classmethod
    def clipped(cls, x0: float, y0: float, x1: float, y1: float) -> "Box | None":
        """The part of a rectangle that lies inside the picture, if any does."""
        x0, y0, x1, y1 = (min(max(float(edge), 0.0), 1.0) for edge in (x0, y0, x1, y1))
        return cls(x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return self.x0, self.y0, self.x1, self.y1

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    def in_pixels(self, size: tuple[int, int]) -> tuple[float, float, float, float]:
        """(x0, y0, x1, y1) in a picture whose size is (width, height)."""
        width, height = size
        return self.x0 * width, self.y0 * height, self.x1 * width, self.y1 * height

    def size_mm(self, size: tuple[int, int], mm_per_pixel: float) -> tuple[float, float]:
        """Width and height in millimetres, in a picture whose size is (width, height)."""
        x0, y0, x1, y1 = self.in_pixels(size)
        return (x1 - x0) * mm_per_pixel, (y1 - y0) * mm_per_pixel

    def iou(self, other: "Box") -> float:
        """Intersection over union: 0 when apart, 1 when equal."""
        width = min(self.x1, other.x1) - max(self.x0, other.x0)
        height = min(self.y1, other.y1) - max(self.y0, other.y0)
        shared = max(width, 0.0) * max(height, 0.0)
        return shared / (self.area + other.area - shared)


@dataclass(frozen=True, slots=True)
class Detection:
    """One box on one frame. A box that someone drew has confidence 1."""

    frame: int
    label: BoxLabel
    box: Box
    confidence: float = 1.0

    def __post_init__(self) -> None:
        if self.frame < 0:
            raise ValueError(f"Frames count from 0, not {self.frame}")
        if not 0 <= self.confidence <= 1:
            raise ValueError(f"A confidence lies between 0 and 1, not {self.confidence}")
