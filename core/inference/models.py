"""The set of models that analyses a clip."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.paths import SHIPPED_MODELS

from .bundle import Bundle, BundleError
from .card import Task
from .classifier import Classifier
from .detector import Detector
from .view_check import ViewCheck

# Raise this when reading, masking, sampling or a clip rule changes, so that stored work is redone.
PIPELINE = 1


@dataclass(frozen=True)
class Models:
    """One bundle for each task. Training and evaluation leave out those they do not need."""

    b_lines: Bundle | None = None
    consolidation: Bundle | None = None
    view: Bundle | None = None
    detector: Bundle | None = None

    @property
    def bundles(self) -> list[Bundle]:
        return [bundle for task in Task if (bundle := getattr(self, task))]

    @property
    def key(self) -> str:
        """Changes whenever anything that could change an analysis does."""
        return "+".join([f"pipeline-{PIPELINE}", *(b.card.version for b in self.bundles)])

    @property
    def versions(self) -> dict[Finding, str]:
        return {b.card.finding: b.card.version for b in self.bundles if b.card.finding}

    @cached_property
    def classifiers(self) -> dict[Finding, Classifier]:
        return {finding: Classifier(self.bundle(finding)) for finding in self.versions}

    @cached_property
    def box_finder(self) -> Detector | None:
        return Detector(self.detector) if self.detector else None

    @cached_property
    def view_check(self) -> ViewCheck | None:
        return ViewCheck(self.view) if self.view else None

    def bundle(self, finding: Finding) -> Bundle:
        bundle: Bundle | None = getattr(self, finding)
        if bundle is None:
            raise BundleError(f"No model for {finding.noun} is loaded.")
        return bundle

    def default_point(self, finding: Finding) -> OperatingPoint:
        return self.bundle(finding).card.point


def load_models(*folders: Path | str) -> Models:
    """The shipped models, with the bundle in each of `folders` taking the place of its kind."""
    chosen: dict[Task, Bundle] = {}
    for bundle in map(Bundle.open, folders):
        if chosen.setdefault(bundle.card.task, bundle) is not bundle:
            raise BundleError(f"{bundle.folder} is a second {bundle.card.task} model; give one.")
    for task in Task:
        if task not in chosen:
            chosen[task] = Bundle.open(SHIPPED_MODELS / task)
    return Models(**{task.value: bundle for task, bundle in chosen.items()})


@lru_cache(maxsize=1)
def shipped_models() -> Models:
    return load_models()
