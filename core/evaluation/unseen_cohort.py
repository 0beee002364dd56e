"""The clips that an evaluation reports on, kept apart from those that the model trained on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from lungline.core.clinical.findings import Finding
from lungline.core.errors import LunglineError
from lungline.core.inference.analyser import analyse_clip
from lungline.core.inference.models import Models
from lungline.core.media.errors import MediaError
from lungline.core.wording import counted

from .cohort import Case, Cohort
from .dataset import LabelledClip, read_dataset
from .training_overlap import TrainingOverlap

Clip = TypeVar("Clip", Case, LabelledClip)
Progress = Callable[[Sequence[LabelledClip]], Iterable[LabelledClip]]


def cohort_from_folder(
    folder: Path,
    labels: Path,
    finding: Finding,
    models: Models,
    *,
    include_trained: bool = False,
    progress: Progress = iter,
) -> tuple[Cohort, list[str]]:
    """Analyse the labelled clips as `lungline score` would. Also lists what could not be used."""
    card = models.bundle(finding).card
    dataset = read_dataset(folder, labels, finding, need_patients=False)
    clips = [clip for clip in dataset.clips if clip.label is not None]
    overlap = TrainingOverlap(card, dataset.clips)
    notes: list[str] = []
    if not include_trained:
        clips, notes = _strangers(clips, overlap.includes)

    cases, problems = [], list(dataset.problems)
    for clip in progress(clips):
        try:
            analysis = analyse_clip(clip.path, models, boxes=False, name=clip.file)
        except MediaError as error:
            problems.append(str(error))
            continue
        cases.append(
            Case(
                clip.file,
                bool(clip.label),
                analysis.trace(finding),
                clip.patient or None,
                clip.columns,
                clip.sha256,
                clip.doubtful,
                trained_on=overlap.includes(clip),
            )
        )
    if unreadable := len(clips) - len(cases):
        notes.append(f"Could not be read: {counted(unreadable, 'clip')}.")
    name = folder.resolve().name
    return Cohort.gather(finding, name, cases, model_version=card.version, notes=notes), problems


def without_trained(cohort: Cohort) -> Cohort:
    """The cohort less every patient with a clip that the model trained on."""
    cases = [*cohort.cases, *cohort.not_assessable, *cohort.doubtful]
    kept, notes = _strangers(cases, lambda case: case.trained_on)
    regathered = Cohort.gather(cohort.finding, cohort.name, kept, notes=[*cohort.notes, *notes])
    return replace(regathered, model_version=cohort.model_version, out_of_fold=cohort.out_of_fold)


def _strangers(
    clips: list[Clip], is_known: Callable[[Clip], bool | None]
) -> tuple[list[Clip], list[str]]:
    kept = [clip for clip in clips if not is_known(clip)]
    if len(kept) == len(clips):
        return clips, []
    if not kept:
        raise LunglineError(
            "The model trained on every one of these patients, so a figure from them would "
            "flatter it. Use clips that it has not seen, or its out-of-fold traces (--reference "
            "for the shipped model). To look anyway, add --include-trained."
        )
    left_out = counted(len(clips) - len(kept), "clip")
    return kept, [f"From patients that the model trained on: {left_out}."]
