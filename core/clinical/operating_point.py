"""The two thresholds that turn frame probabilities into a call on the clip."""

from dataclasses import dataclass

from lungline.core.errors import LunglineError

from .findings import Finding


@dataclass(frozen=True)
class OperatingPoint:
    """A frame threshold `t` and a number of frames `tau`, which the finding's rule counts."""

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
        return finding.rule.tau_ms(self.tau, fps)

    def describe(self, finding: Finding, fps: float | None) -> str:
        """Both thresholds, with τ in milliseconds too: "t = 0.7, τ = 3 (120 ms at 25 fps)"."""
        return f"{self} ({finding.rule.timing(self.tau, fps)})"


# Arntfield et al., section 3.4. They were chosen for that paper's model, not for ours.
PAPER_POINTS = {
    Finding.B_LINES: {
        "Paper, local data": OperatingPoint(0.7, 3),
        "Paper, external data": OperatingPoint(0.8, 3),
    }
}
