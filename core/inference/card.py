"""A model's card: what it is, how it is served, what it trained on and how it measured."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

from lungline.core.clinical.findings import Finding, Scale
from lungline.core.clinical.operating_point import OperatingPoint

from .inputs import InputSpec, Layout, Scaling

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1


class Task(StrEnum):
    """What a model may be for. Any finding's key is a task too."""

    B_LINES = "b_lines"
    CONSOLIDATION = "consolidation"
    VIEW = "view"
    DETECTOR = "detector"
    AREA = "area"


@dataclass(frozen=True)
class Figure:
    """One measured figure, with its 95% interval and its n."""

    cohort: str
    measure: str
    value: float
    low: float | None = None
    high: float | None = None
    n: int | None = None
    patients: int | None = None


@dataclass(frozen=True)
class Head:
    """How a classifier's two evidence maps (absent, present) become a probability.

    Each map is pooled with its `sharpness`. The probability is the logistic of `slope` times
    (present − absent + `bias`), plus `offset`. `full_heat` is the evidence that gets each map's
    hottest colour: one scale for every frame, so that a quiet frame looks quiet.
    """

    sharpness: tuple[float, float] = (0.0, 0.0)
    bias: float = 0.0
    slope: float = 1.0
    offset: float = 0.0
    full_heat: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        if not (self.slope > 0 and min(self.full_heat) > 0 and abs(self.bias + self.offset) < 1e6):
            raise ValueError("the head's numbers are out of range")


@dataclass(frozen=True)
class Output:
    """One finding's share of a network: its head, and its default thresholds."""

    head: Head
    t: float
    tau: int

    @property
    def point(self) -> OperatingPoint:
        return OperatingPoint(self.t, self.tau)


@dataclass(frozen=True, kw_only=True)
class Card:
    """The contents of a bundle's `card.json`.

    A network for one finding has that finding as its `task`, with `head`, `t` and `tau`. One for
    several has `outputs` by finding, and lists in `also` the other tasks that it does.
    `declares` holds the declarations (`Finding.to_dict`) of findings that are not built in.

    `trained_on` holds the SHA-256 of every file that training saw. `settings` holds whatever
    else a task needs for serving. pydantic checks a card that is read against these annotations.
    """

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    name: str
    version: str = ""
    task: str
    architecture: str
    input: InputSpec
    precision: str = "int8"
    model_sha256: str = ""
    head: Head = field(default_factory=Head)
    t: float = 0.5
    tau: int = 3
    outputs: dict[str, Output] = field(default_factory=dict)
    also: tuple[Task, ...] = ()
    declares: tuple[dict[str, Any], ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    summary: str = ""
    data: str = ""
    licence: str = ""
    method: tuple[str, ...] = ()
    figures: tuple[Figure, ...] = ()
    known_failures: tuple[str, ...] = ()
    trained_on: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        _ = self.point, [output.point for output in self.findings.values()]
        if any(finding.detail_of or finding.scale is not Scale.YES_NO for finding in self.findings):
            raise ValueError("a network can score only a yes-or-no finding that is not a detail")
        if not all(isinstance(words, str) for words in dict(self.covers).values()):
            raise ValueError("the setting 'covers' should give a sentence for each finding")
        # A figure that the data could not give is left off, never shown as a number.
        object.__setattr__(
            self, "figures", tuple(f for f in self.figures if math.isfinite(f.value))
        )

    @property
    def findings(self) -> dict[Finding, Output]:
        """The findings that the network scores."""
        if self.task in (Task.VIEW, Task.DETECTOR, Task.AREA):
            return {}
        own = {finding.key: finding for finding in map(Finding.from_dict, self.declares)}
        outputs = self.outputs or {self.task: Output(self.head, self.t, self.tau)}
        return {own.get(key) or Finding.named(key): output for key, output in outputs.items()}

    @property
    def covers(self) -> Mapping[str, str]:
        """By finding, the sentence that a negative must add about what it does not rule out."""
        return dict(self.settings.get("covers", {}))

    @property
    def tasks(self) -> tuple[str, ...]:
        """Everything that the bundle can be used for."""
        return (*(self.outputs or [self.task]), *self.also)

    @property
    def behaviour(self) -> tuple[object, ...]:
        """All that the model's answers depend on, which its version must therefore follow."""
        heads = {key: output.head for key, output in self.outputs.items()}
        extras = filter(None, (heads, self.also, self.declares))
        return self.model_sha256, self.input, self.head, sorted(self.settings.items()), *extras

    @property
    def point(self) -> OperatingPoint:
        return OperatingPoint(self.t, self.tau)

    def to_json(self) -> str:
        fields = {"format": FORMAT, **asdict(self), "trained_on": sorted(self.trained_on)}
        return json.dumps(fields, indent=1, ensure_ascii=False) + "\n"

    @classmethod
    def from_own_json(cls, text: str | bytes) -> "Card":
        """A shipped card, unchecked: loading pydantic would add a tenth to scoring one clip."""
        card = json.loads(text)
        del card["format"]

        def head(fields: dict[str, Any]) -> Head:
            fields.update({name: tuple(fields[name]) for name in ("sharpness", "full_heat")})
            return Head(**fields)

        spec, outputs = card["input"], card.get("outputs", {})
        card |= {name: tuple(value) for name, value in card.items() if isinstance(value, list)}
        card |= {
            "input": InputSpec(
                **spec | {"layout": Layout(spec["layout"]), "scaling": Scaling(spec["scaling"])}
            ),
            "head": head(card["head"]),
            "outputs": {k: Output(**v | {"head": head(v["head"])}) for k, v in outputs.items()},
            "also": tuple(map(Task, card.get("also", ()))),
            "figures": tuple(Figure(**figure) for figure in card["figures"]),
            "trained_on": frozenset(card["trained_on"]),
        }
        return cls(**card)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Card":
        """Raises a `ValueError` whose words can follow the name of the file."""
        from pydantic import ValidationError

        fields = dict(json.loads(text))
        # Defaults for the last two would change the answers, or hide a training clip, in silence.
        for name in ("format", "head", "trained_on"):
            if name not in fields:
                raise ValueError(f"it lacks the field '{name}'")
        if fields.pop("format") != FORMAT:
            raise ValueError("it was made by a later version of Lungline")
        try:
            return _validator().validate_python(fields)
        except ValidationError as error:
            raise ValueError(_in_words(error.errors()[0])) from error


@cache
def _validator() -> "TypeAdapter[Card]":
    # Imported late: scoring's workers are handed finished cards, and never need it.
    from pydantic import TypeAdapter

    return TypeAdapter(Card)


def _in_words(fault: Mapping[str, Any]) -> str:
    name = ".".join(map(str, fault["loc"]))
    match fault["type"]:
        case "missing":
            return f"it lacks the field '{name}'"
        case "unexpected_keyword_argument":
            return f"a card has no field '{name}'"
        case "value_error":
            return str(fault["ctx"]["error"])
        case "string_type":
            return f"the field '{name}' should be text"
    return fault["msg"].replace("Input", f"the field '{name}'", 1)
