"""Scores that a model earned on clips it had not seen: the only kind that lessons count."""

from functools import cache

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.trace import Trace
from lungline.core.evaluation.cohort import Case, Cohort
from lungline.core.evaluation.cohort_sources import reference_cohort
from lungline.core.inference.models import Models, shipped_models
from lungline.core.store.library import Library
from lungline.core.store.people.quiz import ClipSet
from lungline.core.tables.catalogue import public_clip
from lungline.core.workflows.library_cohort import library_cohort

# With fewer clips of either kind, a library's figures would teach only noise.
FEWEST_OF_A_KIND = 5


@cache
def held_out_traces(finding: Finding) -> dict[str, Trace]:
    """The public clips' out-of-fold traces, by checksum."""
    cases = _every_case(reference_cohort(finding))
    return {case.sha256: case.trace for case in cases if case.sha256}


def teaching_cohorts(
    finding: Finding, library: Library, models: Models
) -> dict[ClipSet, tuple[Cohort, OperatingPoint]]:
    """Each public dataset, whose scores ship with the app, and the user's own labelled clips."""
    shipped_point = shipped_models().default_point(finding)
    cohorts = {name: (cohort, shipped_point) for name, cohort in _datasets(finding).items()}
    whole = library_cohort(library, finding, models)
    unseen = (c for c in _every_case(whole) if not (c.trained_on or public_clip(c.sha256 or "")))
    own = Cohort.gather(finding, whole.name, unseen, model_version=whole.model_version)
    if min(own.truth.sum(), (~own.truth).sum()) >= FEWEST_OF_A_KIND:
        cohorts[ClipSet.LIBRARY] = (own, library.point(finding, models).point)
    return cohorts


@cache
def _datasets(finding: Finding) -> dict[ClipSet, Cohort]:
    """Gathered afresh, so that each dataset still says which of its clips were left out."""
    whole = reference_cohort(finding)
    return {
        ClipSet(name): Cohort.gather(
            finding,
            name,
            (case for case in _every_case(whole) if case.columns["dataset"] == name),
            model_version=whole.model_version,
            out_of_fold=True,
        )
        for name in whole.split_by("dataset")
    }


def _every_case(cohort: Cohort) -> tuple[Case, ...]:
    return cohort.cases + cohort.not_assessable + cohort.doubtful
