"""From the network's cells to the scans that it saw."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from lungline.core.litert import LiteModel
from lungline.core.paths import SHIPPED_MODELS

from .sight import BOUNDS, CENTRES, FILMED, INSIDE, PLACE, TURNS, Sight

MAX_PANES = 4
MIN_CELLS = 14
# A patch this much smaller than the largest scan is a thumbnail of an earlier clip.
MIN_SHARE_OF_LARGEST = 0.2


@dataclass(frozen=True)
class Pane:
    """One scan, in picture pixels.

    Attributes:
        points: (n, 2), the centres of its cells.
        places: (n, 2), their beam coordinates, which mean something only if it is upright.
        bounds: (x0, y0, x1, y1) around what shows of it.
        cell: The side of a cell.
        sure: How sure the network is, from 0.5 to 1, that these cells are a scan.
        turns: The probability that 0, 1, 2 or 3 quarter turns put it upright.
    """

    points: np.ndarray
    places: np.ndarray
    bounds: np.ndarray
    cell: float
    sure: float
    turns: np.ndarray
    filmed: bool


@cache
def shipped_network() -> LiteModel:
    return LiteModel((SHIPPED_MODELS / "area" / "model.tflite").read_bytes())


def see_panes(network: LiteModel, sight: Sight, *, both_ways: bool = False) -> list[Pane]:
    """The scans in sight, largest first. `both_ways` averages in the mirror image's answer."""
    cells = network(sight.image)["cells"]
    if both_ways:
        cells = (
            cells + _mirrored(network(np.ascontiguousarray(sight.image[:, ::-1]))["cells"])
        ) / 2
    inside = (cells[..., INSIDE] > 0) & (sight.image[2::4, 2::4, 2] > 0)
    cells, centres = cells[inside], CENTRES[inside]
    bounds = cells[:, BOUNDS] / 4 + np.tile(centres, 2)
    middles = (bounds[:, :2] + bounds[:, 2:]) / 2
    panes: list[Pane] = []
    free = np.ones(len(cells), bool)
    needed: float = MIN_CELLS
    while len(panes) < MAX_PANES and free.sum() >= needed:
        # The cells of one scan agree on its bounds, even where two scans touch.
        voters = middles[free][:: 1 + free.sum() // 64]
        apart = np.abs(voters[:, None] - voters).max(axis=2)
        middle = voters[(apart < 0.05).sum(axis=1).argmax()]
        agreed = np.median(bounds[free & (np.abs(middles - middle).max(axis=1) < 0.08)], axis=0)
        within = ((centres > agreed[:2] - 0.03) & (centres < agreed[2:] + 0.03)).all(axis=1)
        same = free & (np.abs(middles - middle) < 0.4 * (agreed[2:] - agreed[:2])).all(axis=1)
        own = same & within
        free &= ~(same | within | (np.abs(middles - middle).max(axis=1) < 0.08))
        if own.sum() >= needed:
            panes.append(_pane(sight, cells[own], centres[own], agreed))
            needed = max(needed, MIN_SHARE_OF_LARGEST * own.sum())
    return sorted(panes, key=lambda pane: -len(pane.points))


def _pane(sight: Sight, cells: np.ndarray, centres: np.ndarray, bounds: np.ndarray) -> Pane:
    turns = cells[:, TURNS].mean(axis=0)
    turns = np.exp(turns - turns.max()) + 1e-9
    return Pane(
        points=sight.to_picture(centres),
        places=cells[:, PLACE] / 4 + 0.5,
        bounds=sight.to_picture(bounds.reshape(2, 2)).ravel(),
        cell=sight.side / len(CENTRES),
        sure=float(np.mean(1 / (1 + np.exp(-cells[:, INSIDE])))),
        turns=turns / turns.sum(),
        filmed=bool(cells[:, FILMED].mean() > 0),
    )


def _mirrored(cells: np.ndarray) -> np.ndarray:
    """Left and right change places: in u, in the bounds and in the sideways turns."""
    order, signs = [0, 1, 2, 5, 4, 3, 6, 7, 10, 9, 8, 11], [1, -1, 1, -1, 1, -1, 1, 1, 1, 1, 1, 1]
    return np.asarray(cells[:, ::-1, order] * np.array(signs, np.float32))
