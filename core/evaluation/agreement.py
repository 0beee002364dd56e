"""How far two readers agree."""

from collections import Counter
from dataclasses import dataclass

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.reference import Reference
from lungline.core.store.records.readings import Readings

from .statistics import kappa


@dataclass(frozen=True)
class Agreement:
    """Over the clips that both have labelled. `table` counts (first's, second's) answers.

    `kappa` is Cohen's, and NaN when there are no such clips or both only ever give one answer.
    `blinded` counts the clips on which both readings were made blinded.
    """

    table: Counter[tuple[bool, bool]]
    kappa: float
    shared: tuple[str, ...]
    disputed: tuple[str, ...]
    blinded: int

    @property
    def clips(self) -> int:
        return self.table.total()


def agreement(readings: Readings, finding: Finding, first: str, second: str) -> Agreement:
    ours, theirs = (readings.labels(finding, Reference(reader=name)) for name in (first, second))
    shared = [clip_id for clip_id in ours if clip_id in theirs]
    a, b = [ours[clip_id] for clip_id in shared], [theirs[clip_id] for clip_id in shared]
    blinded = [
        {r.clip_id for r in readings.by_reader(name).values() if r.blinded}
        for name in (first, second)
    ]
    return Agreement(
        Counter(zip(a, b, strict=True)),
        kappa(a, b),
        tuple(shared),
        tuple(clip_id for clip_id in shared if ours[clip_id] != theirs[clip_id]),
        len(set(shared).intersection(*blinded)),
    )
