"""The library's clips as a cohort, and the clips of any cohort as a list."""

from collections.abc import Iterable
from dataclasses import replace

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.reference import Reference
from lungline.core.evaluation.cohort import Case, Cohort, LeftOut
from lungline.core.workflows.library_cohort import library_cohort

from .access import Access, Act, operation
from .actor import code_name

_COHORTS_KEPT = 2
# Scoring a large cohort at every threshold takes seconds.
_cohorts: dict[object, Cohort] = {}


class TuningAccess(Access):
    @operation(Act.VIEW)
    def labels(self, finding: Finding, reference: Reference | None = None) -> dict[str, bool]:
        labels = self._library.readings.labels(finding, reference)
        return {clip_id: labels[clip_id] for clip_id in self._actor.reveal(labels)}

    @operation(Act.VIEW, unblinded=True)
    def cohort(self, finding: Finding) -> Cohort:
        """Its figures can give any clip's answer away, so all its clips count as seen."""
        global _cohorts
        self._actor.reveal(self._library.readings.labels(finding))
        models, database = self._models(), self._library.database
        key = (database.path, database.changed_at, models.key, finding)
        cohort = _cohorts.get(key)
        if cohort is None:
            cohort = library_cohort(self._library, finding, models)
            _cohorts = dict(list(_cohorts.items())[1 - _COHORTS_KEPT :]) | {key: cohort}
        return cohort

    @operation(Act.VIEW)
    def listable(self, cases: Iterable[Case]) -> list[Case]:
        """Those of a cohort's clips that may be listed one by one. A blinded reader gets none
        that they have yet to read, or that cannot be told from one."""
        cases = list(cases)
        hidden = self._actor.hidden(case.sha256 or "" for case in cases)
        return [case for case in cases if (case.sha256 or "") not in hidden]

    @operation(Act.VIEW)
    def unused(self, cohort: Cohort) -> tuple[LeftOut, ...]:
        """The clips that are left out and known only by name. A blinded reader sees no names."""
        return () if self._actor.blinded else cohort.unused

    @operation(Act.VIEW)
    def listed(self, case: Case) -> Case:
        """A `listable` clip that is about to be shown, under the name to show."""
        clip_id = case.sha256 or ""
        if not self._actor.reveal([clip_id]):
            self._actor.require_unblinded()
        return replace(case, name=code_name(clip_id), patient=None) if self._actor.blinded else case
