"""Outlines that someone has drawn on real frames, and the masks that they give."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from lungline.core.clinical.boxes import Box, BoxLabel
from lungline.core.errors import LunglineError
from lungline.core.inference.chest import PARTS
from lungline.core.media.beam import Beam
from lungline.core.simulation.texture import centres
from lungline.core.tables.coco import read_coco

from .example import (
    B_LINES,
    CONSOLIDATION,
    EFFUSION,
    MASK_SIZE,
    PLEURA,
    SHADOW,
    WALL,
    pleura_mask,
    unknown,
)

# A beam line is in a rib's shadow if it is this much darker under the pleura than the lung is.
SHADOW_LEVEL = 0.35
_STEPS = centres(MASK_SIZE)


@dataclass(frozen=True)
class Outlined:
    """One frame. `shapes` are lists of (x, y), in fractions of the picture, by part.

    The pleura's shapes are open lines and the others are closed. `absent` names parts that are
    plainly not there, and `boxes` is what a COCO file has on the frame.
    """

    frame: int
    shapes: dict[str, list[np.ndarray]]
    absent: tuple[str, ...] = ()
    boxes: dict[BoxLabel, list[Box]] = field(default_factory=dict)

    def pleura(self, beam: Beam, columns: int = MASK_SIZE) -> np.ndarray:
        """The line's depth on each beam line, and NaN where none is drawn."""
        depth = unknown(columns)
        for line in self.shapes.get("pleura", []):
            u, v = _in_beam(line, beam).T
            order = np.argsort(u)
            depth = np.fmin(depth, np.interp(centres(columns), u[order], v[order], np.nan, np.nan))
        return depth

    def masks(self, beam: Beam, sample: np.ndarray) -> np.ndarray:
        masks = unknown(MASK_SIZE, MASK_SIZE, len(PARTS))
        depth = self.pleura(beam)
        drawn = ~np.isnan(depth)
        if drawn.any():
            below = _STEPS[:, None] - np.interp(_STEPS, _STEPS[drawn], depth[drawn])
            # Only the plain stretches are drawn, so the line may carry on beside them.
            masks[..., PLEURA] = np.where(
                drawn | (np.abs(below) > 0.15), pleura_mask(depth), np.nan
            )
            masks[:, drawn, WALL] = below[:, drawn] < 0
            masks[:, drawn, SHADOW] = masks[:, drawn, EFFUSION] = 0
            masks[below < np.where(drawn, -0.04, -0.12), B_LINES : EFFUSION + 1] = 0
            small = cv2.resize(sample, (MASK_SIZE, MASK_SIZE), interpolation=cv2.INTER_AREA)
            under = (below > 0.05) & (below < 0.35)
            glow = (small * under).sum(axis=0) / under.sum(axis=0).clip(1)
            dark = ~drawn & (glow < SHADOW_LEVEL * np.median(glow[drawn]))
            masks[:, dark, PLEURA] = masks[:, dark, B_LINES] = 0
        for part in (B_LINES, CONSOLIDATION, EFFUSION):
            if shapes := self.shapes.get(PARTS[part]):
                inside = _filled([_in_beam(shape, beam) for shape in shapes])
                # Faint B-lines are not outlined, so the rest of the lung is not known to be clear.
                rest = masks[..., part] if part == B_LINES else 0
                masks[..., part] = np.where(inside > 0.1, inside, rest)
                others = [other for other in (CONSOLIDATION, EFFUSION) if other != part]
                masks[..., others] = np.where(inside[..., None] > 0.9, 0, masks[..., others])
        for name in self.absent:
            masks[..., PARTS.index(name)] = 0
        return masks


def read_outlines(outlines: Path | None, boxes: Path | None) -> dict[str, list[Outlined]]:
    """The outlined and the boxed frames, by their file's SHA-256, or by its name without one."""
    found = defaultdict(list)
    try:
        for row in json.loads(outlines.read_bytes())["frames"] if outlines else []:
            shapes = {
                part: [np.array(shape, float).reshape(-1, 2) for shape in row[part]]
                for part in PARTS
                if part in row
            }
            absent = tuple(PARTS[PARTS.index(name)] for name in row.get("absent", ()))
            outlined = Outlined(int(row.get("frame", 0)), shapes, absent)
            found[row.get("sha256") or row["file"]].append(outlined)
    except (KeyError, TypeError, ValueError) as error:
        raise LunglineError(f"{outlines} is not a file of outlines: {error!r}") from error
    for boxed in read_coco(boxes) if boxes else []:
        by_label = {label: boxed.boxes(label) for label in BoxLabel}
        shapes = {"consolidation": [_rounded(box) for box in by_label[BoxLabel.CONSOLIDATION]]}
        found[boxed.sha256 or boxed.file].append(Outlined(boxed.frame, shapes, boxes=by_label))
    return found


def _rounded(box: Box) -> np.ndarray:
    """The lesion that a box most likely holds: it touches each side, and misses the corners."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    start, end = np.reshape(box.edges, (2, 2))
    return np.asarray((start + end + (end - start) * np.sign(circle) * np.abs(circle) ** 0.8) / 2)


def _in_beam(points: np.ndarray, beam: Beam) -> np.ndarray:
    return np.column_stack(beam.from_picture(*(points * beam.size).T))


def _filled(shapes: list[np.ndarray]) -> np.ndarray:
    fine = np.zeros((4 * MASK_SIZE, 4 * MASK_SIZE), np.uint8)
    for shape in shapes:
        cv2.fillPoly(fine, [(shape * len(fine)).round().astype(np.int32)], (255,))
    return cv2.blur(fine, (6, 6))[2::4, 2::4] / np.float32(255)
