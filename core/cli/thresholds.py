"""The options that choose models and thresholds, which `score` and `report` share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import click

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.inference.models import Models
from lungline.core.scoring.clip_score import with_defaults

_T = click.FloatRange(0, 1)
_COUNT = click.IntRange(min=1)
_NAMED = re.compile(r"--[a-z][a-z0-9_-]*-(t|tau)")
_OPTIONS = (
    click.option("--t", type=_T, metavar="X", help="B-lines: frame threshold."),
    click.option("--tau", type=_COUNT, metavar="N", help="B-lines: consecutive frames."),
    click.option("--preset", metavar="NAME", help="Thresholds saved on the Tune page."),
    click.option(
        "--model",
        "model_folders",
        metavar="DIR",
        multiple=True,
        help="A model to replace the shipped one of its kind, or for a new finding. Repeatable.",
    ),
)


def threshold_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command receives `model_folders`, and what `Thresholds.given` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


class ThresholdCommand(click.Command):
    """Takes `--NAME-t` and `--NAME-tau` for any finding, even one that only `--model` declares."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        matches = filter(None, (_NAMED.fullmatch(arg.partition("=")[0]) for arg in args))
        ctx.meta[__name__] = [
            click.Option([flag], type=_T if flag.endswith("-t") else _COUNT, hidden=True)
            for flag in {match[0] for match in matches}
        ]
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *ctx.meta.get(__name__, ())]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        formatter.write_text(
            "Every finding has its own pair of thresholds, --NAME-t X and --NAME-tau N: for "
            "example --consolidation-t and --consolidation-tau (positive frames in 3 s, at 20 fps)."
        )


@dataclass(frozen=True)
class Thresholds:
    """`options` holds the numbers that were given, by the finding's key and then "t" or "tau"."""

    preset: str | None
    options: Mapping[str, Mapping[str, Any]]

    @classmethod
    def given(cls, preset: str | None, **numbers: float | None) -> "Thresholds":
        options: dict[str, dict[str, float]] = {}
        for name, number in numbers.items():
            key, _, which = name.rpartition("_")
            if number is not None:
                options.setdefault(key or Finding.B_LINES, {})[which] = number
        return cls(preset, options)

    def points(
        self, models: Models, usual: Mapping[Finding, OperatingPoint] | None = None
    ) -> dict[Finding, OperatingPoint]:
        """An option wins over the preset, that over `usual`, and that over the models' own."""
        if unknown := self.options.keys() - set(models.findings):
            raise click.UsageError(
                f"A threshold is given for {min(unknown)}, which has no model. "
                f"These have one: {', '.join(models.findings)}."
            )
        points = with_defaults(usual, models)
        if self.preset is not None:
            from lungline.core.workflows.door.presets import preset_points  # slow to import

            points |= preset_points(self.preset, models)
        return {f: replace(point, **self.options.get(f, {})) for f, point in points.items()}
