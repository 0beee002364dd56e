"""What a chest is made of. Lengths are in cm, echoes run from 0 to 1, and the head is to the left.

The defaults are a textbook adult. The phantom changes a few of them, and training draws them all.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Wall:
    """The chest wall, down to the parietal pleura.

    Attributes:
        tilt, sag, ripple_cm: The pleura's slope, its curvature away from the probe, and its waves.
        fat: The share of the wall that is fat.
        strands, fascia: How strongly the fibres, and the sheets between layers, show.
        sheath_cm, sheath: How far above the pleura a bright fascia covers the intercostal muscle,
            or 0 for none, and its echo. It is easily taken for the pleura.
        intercostal: That muscle's echo, as a share of the rest of the wall's.
    """

    thickness_cm: float = 2.2
    tilt: float = 0.0
    sag: float = 0.012
    ripple_cm: float = 0.015
    fat: float = 0.3
    echo: float = 0.27
    strands: float = 0.6
    fascia: float = 0.3
    sheath_cm: float = 0.0
    sheath: float = 0.6
    intercostal: float = 0.7


@dataclass(frozen=True, kw_only=True)
class Ribs:
    """Ribs in cross-section. A child's are cartilage, which is dark and lets sound through."""

    middle_cm: float = 0.0  # of a rib space
    space_cm: float = 2.5
    width_cm: float = 1.35
    height_cm: float = 0.6
    echo: float = 0.65
    shadow: float = 0.85
    cartilage: bool = False

    @property
    def pitch_cm(self) -> float:
        return self.space_cm + self.width_cm


@dataclass(frozen=True, kw_only=True)
class Air:
    """What aerated lung shows: the pleural line, and the echoes that bounce under it.

    Attributes:
        pleura, pulses: The pleural line's echo and its thickness.
        rough: How beaded and broken it is, 0 to 1.
        spread: The angle, in radians, by which it can turn from the probe before it dims.
        haze, reach: The glow under it, and how far that lasts as a share of the depth left.
        mirror, bands: How much of the chest wall, and of lesser reverberations, is in the glow.
        a_lines, a_line_decay: The first A-line's echo, and the share that each next one keeps.
        enhancement: The glow of air that is reached through fluid or solid lung.
        plateau: The glow holds its level and then dies out, instead of fading from the start.
        glints: The echo of stray short reverberations at any depth.
    """

    pleura: float = 0.8
    pulses: float = 1.0
    rough: float = 0.0
    spread: float = 0.5
    haze: float = 0.32
    reach: float = 1.1
    mirror: float = 0.45
    bands: float = 0.08
    a_lines: float = 0.5
    a_line_decay: float = 0.6
    enhancement: float = 0.45
    glints: float = 0.0
    plateau: bool = False


@dataclass(frozen=True)
class Line:
    """A vertical artifact from the pleura: a B-line, a confluent band of them, or a Z-line.

    Attributes:
        kept: The share of its echo that is left at the bottom of the picture.
        flare: Its width there, as a multiple of its width at the pleura.
        streaks: How much single lines show within a band. At 0 it is even white lung.
        short_cm: Where a Z-line has died out, and 0 for a B-line.
    """

    at_cm: float
    width_cm: float = 0.3
    echo: float = 0.5
    kept: float = 0.45
    flare: float = 1.0
    streaks: float = 0.0
    confluent: bool = False
    short_cm: float = 0.0


@dataclass(frozen=True)
class Lesion:
    """A consolidation under the pleura.

    Attributes:
        wedge: 0 for a round floor and 1 for a pointed one, which `lean` moves to one side.
        torn: How ragged its border with aerated lung is: the shred sign.
        bronchograms: How much air is left in its bronchi, 0 to 1.
    """

    at_cm: float
    width_cm: float
    depth_cm: float
    echo: float = 0.17
    wedge: float = 0.4
    lean: float = 0.0
    torn: float = 0.2
    bronchograms: float = 0.5


@dataclass(frozen=True, kw_only=True)
class Base:
    """The diaphragm, the liver or spleen under it, and the spine behind both.

    Attributes:
        at_cm: Where the diaphragm leaves the chest wall, and so where the lung's curtain ends.
        dome_cm: How far its dome rises toward the head from there.
        lean: The share of that rise, 0 to 1, lost by slanting toward the feet with depth.
        spine_cm: From the pleura to the spine.
    """

    at_cm: float = 0.8
    dome_cm: float = 3.0
    lean: float = 0.0
    spine_cm: float = 9.0
    spine_tilt: float = 0.1
    echo: float = 0.3
    diaphragm: float = 0.75
    kidney: bool = False


@dataclass(frozen=True, kw_only=True)
class Effusion:
    """Pleural fluid, and the lung that it has pushed from the wall.

    Attributes:
        depth_cm, slope: The fluid between wall and lung under the probe, and its growth footward.
        tip_cm, taper: Where the lung ends, and how quickly it thickens from there.
        collapsed_cm: How much of that end is airless.
        septa: The echo of strands of fibrin.
    """

    depth_cm: float
    slope: float = 0.25
    tip_cm: float = 0.0
    taper: float = 1.0
    curl: float = 0.0
    collapsed_cm: float = 0.0
    lung_echo: float = 0.38
    bronchograms: float = 0.45
    echo: float = 0.02
    septa: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Anatomy:
    """A patient. `murk`, 0 to 1, is how poor a view they give: soft edges, haze and dropout."""

    murk: float = 0.2
    wall: Wall = field(default_factory=Wall)
    ribs: Ribs | None = field(default_factory=Ribs)
    air: Air = field(default_factory=Air)
    lines: tuple[Line, ...] = ()
    lesions: tuple[Lesion, ...] = ()
    base: Base | None = None
    effusion: Effusion | None = None


@dataclass(frozen=True)
class Pose:
    """One moment of a breath.

    Attributes:
        slide_cm: How far the lung has moved toward the feet.
        lines: How much of each line lies in the scan plane, 0 to 1, or one figure for all.
        lesions: The same for the consolidations, which shrink as they leave it.
    """

    slide_cm: float = 0.0
    lines: tuple[float, ...] | float = 1.0
    lesions: float = 1.0
