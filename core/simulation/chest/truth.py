"""What a perfect reader would say of a simulated moment."""

from dataclasses import dataclass, field

import numpy as np

from lungline.core.simulation.texture import centres

from .chest import Chest, Layer, Moment
from .fields import step

# Solid lung that reaches this deep is tissue-like, and not a subpleural consolidation.
TISSUE_LIKE_CM = 1.0
# Shares of a rib space: a band this wide is confluent, and lines that cover this much are a band.
CONFLUENT_SHARE, MERGED_SHARE = 0.25, 0.6
# Fluid or solid lung is in sight when it takes this share of the picture.
LEAST_AREA = {Layer.FLUID: 0.008, Layer.CONSOLIDATION: 0.001}


@dataclass(frozen=True)
class Truth:
    """Only what is in sight counts. Places and widths are fractions of the beam.

    Attributes:
        masks: (rows, columns, `Layer`), 0 to 1.
        pleura: The parietal pleura's depth in each column, NaN where it is hidden.
        lines: The centre and width of each B-line or confluent band.
        line_count: The most B-lines in one rib space. A confluent band counts one for each tenth
            of the space that it fills.
        pleura_share: The share of the pleura in sight that B-lines leave from.
        consolidation_cm, effusion_cm: The most of each that one beam line crosses.
    """

    masks: np.ndarray
    pleura: np.ndarray
    is_lung: bool = False
    lines: list[tuple[float, float]] = field(default_factory=list)
    line_count: int = 0
    pleura_share: float = 0.0
    confluent: bool = False
    consolidation_cm: float = 0.0
    effusion_cm: float = 0.0

    @property
    def aeration(self) -> int:
        """0 to 3, as exams score it."""
        if self.consolidation_cm >= TISSUE_LIKE_CM:
            return 3
        return 2 if self.confluent else int(self.line_count >= 3)


def read_truth(chest: Chest, echoes: Moment, heard: np.ndarray | float = 1.0) -> Truth:
    """The truth of `echoes`, of which the scanner shows the part `heard`."""
    probe = chest.probe
    rows, columns = probe.shape
    shadow = step(chest.shadow - 0.45, 0.25)
    seen = (1 - shadow) * heard
    masks = np.zeros((len(Layer), rows, columns), np.float32)
    for part, mask in echoes.parts.items():
        masks[part] = mask * seen
    masks[Layer.SHADOW] = shadow * heard
    # Over the liver the line is the peritoneum, and far to the side the pleura is lost.
    at = np.minimum(chest.pleura_cm / probe.row_cm + 2, rows - 1).astype(int), np.arange(columns)
    there = (masks[Layer.ORGAN][at] < 0.3) & (at[0] < 0.92 * rows)
    masks[Layer.PLEURA] *= there
    open_ = there & (seen[at] > 0.5)

    edges = np.flatnonzero(np.diff(open_, prepend=False, append=False)).reshape(-1, 2)
    lines, count, confluent, covered = [], 0, False, 0
    for start, stop in edges:
        here = [(line, across[start:stop]) for line, across in echoes.lines]
        here = [(line, across) for line, across in here if across.max() > 0.5]
        cover, band = np.zeros((2, stop - start), bool)
        single = 0
        for line, across in sorted(here, key=lambda each: not each[0].confluent):
            lit = across > 0.5
            if line.confluent or not cover[across.argmax()]:
                lines.append((float(centres(columns)[start:stop][lit].mean()), lit.sum() / columns))
                single += not line.confluent
            cover |= lit
            band |= lit & line.confluent
        # A sliver of a rib space at the picture's edge is judged as part of a whole one.
        space = max(stop - start, columns / 6)
        if len(here) > 3 and cover.sum() > MERGED_SHARE * space:
            single, band = 0, cover
        count = max(count, min(single + int(np.ceil(10 * band.sum() / space)), 10))
        confluent |= bool(band.sum() > CONFLUENT_SHARE * space)
        covered += int(cover.sum())

    def crossed_cm(part: Layer) -> float:
        in_sight = masks[part].mean() >= LEAST_AREA[part]
        return float(masks[part].sum(axis=0).max()) * probe.row_cm if in_sight else 0.0

    return Truth(
        masks=masks.clip(0, 1).transpose(1, 2, 0),
        pleura=np.where(open_, chest.pleura_cm / probe.depth_cm, np.nan),
        is_lung=bool(
            open_.mean() > 0.08 or crossed_cm(Layer.FLUID) or crossed_cm(Layer.CONSOLIDATION)
        ),
        lines=sorted(lines),
        line_count=count,
        pleura_share=covered / max(int(open_.sum()), 1),
        confluent=confluent,
        consolidation_cm=crossed_cm(Layer.CONSOLIDATION),
        effusion_cm=crossed_cm(Layer.FLUID),
    )
