"""The library's labelled clips, as the Tune page and the quiz need them."""

from collections.abc import Mapping
from dataclasses import dataclass

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.trace import Trace
from lungline.core.evaluation.training_overlap import TrainingOverlap
from lungline.core.inference.card import Card
from lungline.core.store.clips import ClipRecord
from lungline.core.tables.catalogue import is_doubtful_negative


@dataclass(frozen=True)
class CohortClip:
    """`attributes` are site, probe and other label columns; `trained_on` is as in `Case`."""

    clip: ClipRecord
    label: bool
    trace: Trace
    attributes: Mapping[str, str]
    trained_on: bool | None


@dataclass(frozen=True)
class LibraryCohort:
    """Labelled, analysed, real clips, with a count of each kind of labelled clip left out.

    `doubtful` clips are public negatives that the catalogue disputes; `unanalysed` ones are
    waiting, or could not be read.
    """

    clips: tuple[CohortClip, ...]
    simulated: int
    doubtful: int
    unanalysed: int


def gather_cohort(
    finding: Finding,
    clips: list[ClipRecord],
    labels: Mapping[str, bool],
    traces: Mapping[str, Trace],
    attributes: Mapping[str, Mapping[str, str]],
    card: Card,
) -> LibraryCohort:
    overlap = TrainingOverlap(card, clips)
    members = []
    simulated = doubtful = unanalysed = 0
    for clip in clips:
        if (label := labels.get(clip.id)) is None:
            continue
        if clip.simulated:
            simulated += 1
        elif is_doubtful_negative(clip.id, finding, label):
            doubtful += 1
        elif clip.id not in traces:
            unanalysed += 1
        else:
            own, seen = attributes.get(clip.id, {}), overlap.includes(clip)
            members.append(CohortClip(clip, label, traces[clip.id], own, seen))
    return LibraryCohort(tuple(members), simulated, doubtful, unanalysed)
