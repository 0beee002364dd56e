"""Real frames with a consolidation or a mimic painted on, and the exact mask for each."""

from dataclasses import replace

import cv2
import numpy as np

from lungline.core.simulation.b_lines import draw_b_lines
from lungline.core.simulation.consolidation import (
    Consolidation,
    ConsolidationKind,
    draw_consolidation,
)
from lungline.core.simulation.consolidation_mimics import draw_irregular_pleura, draw_rib
from lungline.core.simulation.lung_base import draw_effusion, draw_liver
from lungline.core.simulation.texture import centres, depth_below, smooth_noise
from lungline.core.training.b_lines.examples import random_lines
from lungline.core.training.shared.augment import move_with_pleura, random_crop_mask
from lungline.core.training.shared.clips import TrainingClip
from lungline.core.training.shared.pleura import Pleura

# Each kind's share of painted lesions, and its ranges of width and depth.
KINDS = {
    ConsolidationKind.SUBPLEURAL: (0.2, (0.08, 0.24), (0.04, 0.11)),
    ConsolidationKind.SHRED: (0.47, (0.2, 0.65), (0.1, 0.38)),
    ConsolidationKind.TISSUE_LIKE: (0.33, (0.25, 0.95), (0.22, 0.62)),
}
# A lesion that a rib or the picture's edge cuts to less than this share of itself is repainted.
MIN_SHOWN = 0.4


def random_consolidation(
    kind: ConsolidationKind, pleura: Pleura, rng: np.random.Generator
) -> Consolidation:
    _, widths, depths = KINDS[kind]
    room = 0.95 - float(np.median(pleura.depth))
    u = float(np.clip(pleura.pick(rng), 0.15, 0.85))
    return Consolidation(u, rng.uniform(*widths), min(rng.uniform(*depths), max(room, 0.05)), kind)


def paint_scene(
    clip: TrainingClip, positive: bool, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Paint some frame of a negative clip. Returns it and the lesion's mask.

    Mimics go on both classes, so that neither "was painted" nor "looks ill" is a cue.
    """
    frame = int(rng.integers(len(clip.frames)))
    image, pleura = clip.image(frame), clip.pleura(frame)
    while True:
        painted, mask, hidden = _paint(
            *move_with_pleura(*close_up(image, pleura, rng), size, rng), positive, rng
        )
        shown = mask & ~hidden
        # Without the second test, a frame with almost no picture would be tried for ever.
        if not positive or shown.sum() > MIN_SHOWN * mask.sum() or rng.random() < 0.1:
            return painted, shown


def _paint(
    image: np.ndarray, pleura: Pleura, positive: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    inside = random_crop_mask(len(image), rng) | (rng.random() > 0.35)
    hidden = np.zeros(image.shape, bool)
    pleura = replace(pleura, depth=steadied(pleura))
    mask = np.zeros(image.shape, bool)
    if rng.random() < 0.25:
        image = draw_b_lines(image, pleura.depth, random_lines(image, pleura, rng), rng)
    if rng.random() < 0.4:
        image = draw_irregular_pleura(
            image, pleura.depth, pleura.pick(rng), rng.uniform(0.2, 1.2), rng
        )
    if rng.random() < (0.2 if positive else 0.12):
        image, mask = draw_effusion(image, pleura.depth, rng, collapsed_lung=positive)
    else:
        if rng.random() < (0.12 if positive else 0.28):
            image = draw_liver(
                image, pleura.depth, rng.uniform(0.3 if positive else -0.1, 0.75), rng
            )
        if positive:
            kind = list(KINDS)[rng.choice(len(KINDS), p=[share for share, _, _ in KINDS.values()])]
            image, mask = draw_consolidation(
                image, pleura.depth, random_consolidation(kind, pleura, rng), rng
            )
    for _ in range(rng.choice(3, p=[0.55, 0.35, 0.1])):
        top = float(np.median(pleura.depth)) - rng.uniform(0.02, 0.09)
        image, shadow = draw_rib(image, top, rng.uniform(0, 1), rng.uniform(0.12, 0.32), rng)
        hidden |= shadow
    image, mask, hidden = _weathered(np.dstack([image, mask, hidden]), pleura.depth, rng)
    return image * inside, mask > 0.5, (hidden > 0.5) | ~inside


def _weathered(layers: np.ndarray, pleura: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bend, blur and shade the clean geometry of paint; the masks in `layers` bend along."""
    shape = rows, columns = layers.shape[:2]
    under = np.clip(depth_below(pleura, rows) / 0.15, 0, 1)
    x = centres(columns)[:: rng.choice([-1, 1])] + 0.008 * under * smooth_noise(shape, (9, 5), rng)
    y = centres(rows)[:, None] + 0.012 * under * smooth_noise(shape, (5, 8), rng)
    maps = x * columns - 0.5, y * rows - 0.5
    layers = cv2.remap(layers, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    image = layers[..., 0]
    # Away from its focus the beam is wide, and the wall above shades each line differently.
    image += under * (cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.6), sigmaY=0.4) - image)
    image *= np.exp(under * rng.uniform(0.05, 0.3) * smooth_noise(shape, (3, 8), rng))
    if rng.random() < 0.4:
        image *= np.exp(-(((centres(columns) - 0.5) * rng.uniform(1.5, 2.8)) ** 4))
    return np.moveaxis(layers, -1, 0)


def close_up(
    image: np.ndarray, pleura: Pleura, rng: np.random.Generator
) -> tuple[np.ndarray, Pleura]:
    """Sometimes the upper part alone, since sonographers zoom in on a lesion."""
    if rng.random() > 0.3 or np.median(pleura.depth) > 0.25:
        return image, pleura
    rows = int(len(image) * rng.uniform(0.5, 0.8))
    zoomed = cv2.resize(image[:rows], image.shape[::-1])
    return zoomed, replace(pleura, depth=np.minimum(pleura.depth * len(image) / rows, 0.8))


def steadied(pleura: Pleura) -> np.ndarray:
    """A smooth curve through the plain parts of the pleura, which carries on under the ribs."""
    across = np.linspace(-1, 1, len(pleura.depth))
    weights = pleura.visible.astype(np.float64) ** 2 + 0.02
    curve = np.polyval(np.polyfit(across, pleura.depth, 2, w=weights), across)
    return np.clip(curve, 0.04, 0.75).astype(np.float32)
