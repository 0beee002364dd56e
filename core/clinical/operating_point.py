"""The two thresholds that turn frame probabilities into a call on the clip."""

from dataclasses import dataclass

from lungline.core.errors import LunglineError

from .findings import Finding

# Kessler et al. scored 3-second clips of 60 frames; consolidation's τ is stated at that rate.
WINDOW_S = 3.0
REFERENCE_FPS = 20.0


@dataclass(frozen=True)
class OperatingPoint:
    """A frame threshold `t` and a number of frames `tau`.

    For B-lines, `tau` counts consecutive frames. For consolidation it counts positive frames
    within a 3-second window at 20 fps, and is scaled to each clip's own rate.
    """

    t: float
    tau: int

    def __post_init__(self) -> None:
        if not 0 <= self.t <= 1:
            raise LunglineError(f"The frame threshold t must be from 0 to 1, not {self.t}.")
        if not (self.tau >= 1 and float(self.tau).is_integer()):
            raise LunglineError(f"τ must be a whole number of frames, 1 or more, not {self.tau}.")
        object.__setattr__(self, "t", float(self.t))
        object.__setattr__(self, "tau", int(self.tau))

    def __str__(self) -> str:
        return f"t = {self.t:g}, τ = {self.tau}"

    def tau_ms(self, finding: Finding, fps: float | None) -> float | None:
        """How long τ frames last, or None when that depends on an unknown frame rate."""
        rate = fps if finding is Finding.B_LINES else REFERENCE_FPS
        return 1000 * self.tau / rate if rate else None

    def describe(self, finding: Finding, fps: float | None) -> str:
        """Both thresholds, with τ in milliseconds too: "t = 0.7, τ = 3 (120 ms at 25 fps)"."""
        ms = self.tau_ms(finding, fps)
        if ms is None:
            return f"{self} (frame rate unknown)"
        if finding is Finding.B_LINES:
            return f"{self} ({ms:.0f} ms at {fps:.3g} fps)"
        return f"{self} ({ms:.0f} ms within any {WINDOW_S:g} s)"


# Arntfield et al., section 3.4. They were chosen for that paper's model, not for ours.
PAPER_POINTS = {
    "Paper, local data": OperatingPoint(0.7, 3),
    "Paper, external data": OperatingPoint(0.8, 3),
}
