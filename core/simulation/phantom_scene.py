"""What the breathing phantom shows: the probe, the machine's settings and the lung."""

from dataclasses import dataclass
from enum import StrEnum

from lungline.core.errors import LunglineError
from lungline.core.media.beam import BeamKind


class SceneError(LunglineError, ValueError):
    """A phantom setting is outside what can be drawn."""


class LookAlike(StrEnum):
    """Vertical artifacts that are not B-lines."""

    NONE = "none"
    I_LINES = "i_lines"  # short and fading, from the pleural line
    E_LINES = "e_lines"  # long, from gas in the chest wall above it


class Pneumothorax(StrEnum):
    """Air between the lung and the chest wall."""

    NONE = "none"
    LUNG_POINT = "lung_point"  # its edge, where the lung comes into view with each breath
    THROUGHOUT = "throughout"  # under the whole probe, so that nothing of the lung shows


# Inclusive. The page's sliders and the lesson checker read the same table.
LIMITS: dict[str, tuple[float, float]] = {
    "depth_cm": (4.0, 16.0),
    "gain_db": (-20.0, 12.0),
    "chest_wall_cm": (1.2, 3.2),
    "b_lines": (0, 8),
    "b_line_width_mm": (1.0, 8.0),
    "in_view": (0.1, 1.0),
    "consolidation_cm": (0.0, 4.0),
    "effusion_cm": (0.0, 6.0),
    "duration_s": (0.5, 12.0),
    "start_s": (0.0, 3.0),
    "fps": (5.0, 60.0),
}


CHOICES: dict[str, type[StrEnum]] = {
    "probe": BeamKind,
    "look_alike": LookAlike,
    "pneumothorax": Pneumothorax,
}
SWITCHES = ("ribs", "sliding", "white_lung", "lung_base", "collapsed_lung", "lung_pulse")


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Settings of the phantom. The default is three B-lines that come and go with the breath.

    Attributes:
        chest_wall_cm: Skin to pleural line, under the middle of the probe.
        b_lines: Lines in each rib space. Many wide ones merge into white lung.
        b_line_width_mm: Width of each line where it leaves the pleura.
        in_view: Share of each breath during which the B-lines and the consolidation lie in the
            scan plane. A lung that does not slide keeps them in view throughout.
        consolidation_cm: Width of a consolidation under the pleura, or 0 for none.
        white_lung: B-lines have merged everywhere, throughout the breath.
        lung_base: The view is of the diaphragm and liver, which the lung covers like a curtain.
        effusion_cm: Fluid between the chest wall and the lung, or 0 for none. It gathers at the
            lung's base, so the view moves there.
        collapsed_lung: The tip of the lung is airless, and floats in the effusion.
        lung_pulse: The lung twitches with each heartbeat, which shows best when it does not slide.
        start_s: How long after a full breath the clip opens. At 0 its first frame shows all that
            there is to see.
    """

    probe: BeamKind = BeamKind.CONVEX
    depth_cm: float = 10.0
    gain_db: float = 0.0
    chest_wall_cm: float = 2.2
    ribs: bool = True
    sliding: bool = True
    b_lines: int = 3
    b_line_width_mm: float = 3.0
    in_view: float = 0.55
    consolidation_cm: float = 0.0
    look_alike: LookAlike = LookAlike.NONE
    white_lung: bool = False
    lung_base: bool = False
    effusion_cm: float = 0.0
    collapsed_lung: bool = False
    lung_pulse: bool = False
    pneumothorax: Pneumothorax = Pneumothorax.NONE
    duration_s: float = 3.0
    start_s: float = 0.0
    fps: float = 20.0

    def __post_init__(self) -> None:
        for name, vocabulary in CHOICES.items():
            value = getattr(self, name)
            if value not in list(vocabulary):
                raise SceneError(f"{name} must be one of {', '.join(vocabulary)}, not {value!r}.")
            object.__setattr__(self, name, vocabulary(value))
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if not isinstance(value, int | float) or not low <= value <= high:
                raise SceneError(
                    f"{name} must be a number from {low:g} to {high:g}, not {value!r}."
                )
        if not isinstance(self.b_lines, int):
            raise SceneError(f"b_lines must be a whole number, not {self.b_lines!r}.")
        for name in SWITCHES:
            if not isinstance(getattr(self, name), bool):
                raise SceneError(f"{name} must be true or false, not {getattr(self, name)!r}.")

    @property
    def at_base(self) -> bool:
        return self.lung_base or self.effusion_cm > 0

    @property
    def frame_count(self) -> int:
        return round(self.duration_s * self.fps)
