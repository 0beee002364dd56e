"""The library's labelled clips, as the Tune page and the lessons count them."""

from collections import Counter

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.reference import Reference
from lungline.core.evaluation.cohort import Case, Cohort
from lungline.core.evaluation.cohort_sources import left_out_notes
from lungline.core.evaluation.training_overlap import TrainingOverlap
from lungline.core.inference.models import Models
from lungline.core.store.library import Library
from lungline.core.tables.catalogue import is_doubtful_negative


def library_cohort(library: Library, finding: Finding, models: Models) -> Cohort:
    """The labelled, analysed, real clips. Its notes count every other clip."""
    clips, card = library.clips.all(), models.bundle(finding).card
    reference, attributes = library.readings.reference, library.clips.attributes()
    verdicts = library.readings.verdicts(finding, reference)
    traces = library.traces.all(finding, models.key)
    overlap = TrainingOverlap(card, clips)
    cases, left_out = [], Counter[str]()
    for clip in clips:
        verdict = verdicts.get(clip.id)
        if verdict is None or verdict.answer is None:
            disputed = verdict and verdict.split and not reference.reader
            left_out["Readers disagree" if disputed else f"No label for {finding.noun}"] += 1
        elif clip.simulated:
            left_out["Simulated"] += 1
        elif (label := verdict.label) is None or is_doubtful_negative(clip.id, finding, label):
            left_out["Doubtful label"] += 1
        elif clip.id not in traces:
            left_out["Not analysed by this model yet (see the Library page)"] += 1
        else:
            about = clip.patient, attributes.get(clip.id, {}), clip.id
            seen = overlap.includes(clip)
            cases.append(Case(clip.name, label, traces[clip.id], *about, trained_on=seen))
    is_plain = reference == Reference() and len(library.readings.readers()) < 2
    name = "The library" if is_plain else f"The library, as labelled by {reference}"
    notes = left_out_notes(dict(sorted(left_out.items())))
    return Cohort.gather(finding, name, cases, model_version=card.version, notes=notes)
