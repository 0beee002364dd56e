"""The options that choose models and thresholds, which `score` and `report` share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import click

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.inference.models import Models
from lungline.core.scoring.clip_score import with_defaults

_T = click.FloatRange(0, 1)
_COUNT = click.IntRange(min=1)
_OPTIONS = (
    click.option("--t", type=_T, metavar="X", help="B-lines: frame threshold."),
    click.option("--tau", type=_COUNT, metavar="N", help="B-lines: consecutive frames."),
    click.option("--consolidation-t", type=_T, metavar="X", help="Consolidation: frame threshold."),
    click.option(
        "--consolidation-tau",
        type=_COUNT,
        metavar="N",
        help="Consolidation: positive frames in 3 s, at 20 fps.",
    ),
    click.option("--preset", metavar="NAME", help="Thresholds saved on the Tune page."),
    click.option(
        "--model",
        "model_folders",
        metavar="DIR",
        multiple=True,
        help="A model to use in place of the shipped one of its kind. May be repeated.",
    ),
)


def threshold_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command receives `model_folders`, and the fields of `Thresholds`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class Thresholds:
    t: float | None
    tau: int | None
    consolidation_t: float | None
    consolidation_tau: int | None
    preset: str | None

    def points(
        self, models: Models, usual: Mapping[Finding, OperatingPoint] | None = None
    ) -> dict[Finding, OperatingPoint]:
        """An option wins over the preset, that over `usual`, and that over the models' own."""
        points = with_defaults(usual, models)
        if self.preset is not None:
            from lungline.core.workflows.door.presets import preset_points  # slow to import

            points |= preset_points(self.preset, models)
        given = {
            Finding.B_LINES: (self.t, self.tau),
            Finding.CONSOLIDATION: (self.consolidation_t, self.consolidation_tau),
        }
        for finding, point in points.items():
            t, tau = given[finding]
            points[finding] = OperatingPoint(point.t if t is None else t, tau or point.tau)
        return points
