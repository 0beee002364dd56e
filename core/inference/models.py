"""The set of models that analyses a clip."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from lungline.core.clinical.findings import Finding, not_assessed
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.media.area import sight
from lungline.core.paths import SHIPPED_MODELS

from .bundle import Bundle, BundleError
from .card import Task
from .chest import ARCHITECTURE, ChestClassifier
from .classifier import Classifier
from .detector import Detector
from .network import Network
from .site_head import HEAD, HeadClassifier
from .view_check import ViewCheck

# Raise this when reading, masking, sampling or a clip rule changes, so that stored work is redone.
PIPELINE = 4
# The shipped bundles that are used unless others are given.
DEFAULTS = ("chest", Task.AREA)


class Models:
    """Which bundle does each task: a finding, the scan area, the view check or the boxes.

    A bundle may do several in one forward pass. Where two do the same task, the later one does it.
    Training and evaluation leave out the tasks that they do not need.
    """

    def __init__(self, *bundles: Bundle) -> None:
        self._by_task = {task: bundle for bundle in bundles for task in bundle.card.tasks}
        self.bundles = tuple({id(b): b for b in bundles if self.tasks_of(b)}.values())
        self._outputs = {
            finding.declare(): output
            for bundle in self.bundles
            for finding, output in bundle.card.findings.items()
            if self._by_task[finding] is bundle
        }
        self.findings = tuple(finding for finding in Finding.all() if finding in self._outputs)
        self.versions = {finding: self.bundle(finding).card.version for finding in self.findings}
        self.covers = {f: self.bundle(f).card.covers.get(f, "") for f in self.findings}
        self.view, self.detector = self._by_task.get(Task.VIEW), self._by_task.get(Task.DETECTOR)

    @property
    def key(self) -> str:
        """Changes whenever anything that could change an analysis does."""
        # A card can be edited by hand, so its version alone does not vouch for the weights.
        cards = (self._by_task[task].card for task in sorted(self._by_task))
        versions = (f"{card.version}@{card.model_sha256[:8]}" for card in cards)
        return "+".join([f"pipeline-{PIPELINE}", *versions])

    @property
    def scope(self) -> str:
        return not_assessed(self.findings)

    @cached_property
    def classifiers(self) -> list[Classifier]:
        """One for each bundle that scores findings, so that no network runs twice on a frame."""
        chests = [b for b in self.bundles if b.card.architecture == ARCHITECTURE]
        scoring = ((b, [f for f in self.findings if self.bundle(f) is b]) for b in self.bundles)
        return [
            *(ChestClassifier(bundle, self.tasks_of(bundle)) for bundle in chests),
            *(
                HeadClassifier(b) if b.card.architecture == HEAD else Classifier(b, findings)
                for b, findings in scoring
                if findings and b not in chests
            ),
        ]

    @cached_property
    def box_finder(self) -> Detector | None:
        """The separate detector, unless the chest network draws the boxes."""
        separate = self.detector and self.detector.card.task == Task.DETECTOR
        return Detector(self.detector) if self.detector and separate else None

    @cached_property
    def view_check(self) -> ViewCheck | None:
        loaded = (each.network for each in self.classifiers if each.bundle is self.view)
        return ViewCheck(self.view, next(loaded, None)) if self.view else None

    @cached_property
    def area_network(self) -> Network | None:
        bundle = self._by_task.get(Task.AREA)
        network = Network(bundle, sight.SHAPE) if bundle else None
        if network and network.shapes.get("cells") != (sight.CELLS, sight.CELLS, sight.CHANNELS):
            raise BundleError(
                f"{self._by_task[Task.AREA].folder}: its network does not find scans."
            )
        return network

    def tasks_of(self, bundle: Bundle) -> list[str]:
        """Those of its tasks that no later bundle has taken over."""
        return [task for task, doer in self._by_task.items() if doer is bundle]

    def bundle(self, finding: Finding) -> Bundle:
        if finding not in self._by_task:
            raise BundleError(f"No model for {finding.noun} is loaded.")
        return self._by_task[finding]

    def default_point(self, finding: Finding) -> OperatingPoint:
        self.bundle(finding)
        return self._outputs[finding].point


def load_models(*folders: Path | str) -> Models:
    """The shipped models, with the bundle in each of `folders` taking over the tasks that it does.

    A model for one finding replaces only that finding, whatever else is given.
    """
    given: dict[frozenset[str], Bundle] = {}
    for bundle in map(Bundle.open, folders):
        if given.setdefault(frozenset(bundle.card.tasks), bundle) is not bundle:
            raise BundleError(f"{bundle.folder} is a second {bundle.card.task} model; give one.")
    return Models(*map(Bundle.open, defaults()), *broadest_first(given.values()))


def defaults() -> list[Path]:
    return [SHIPPED_MODELS / name for name in DEFAULTS]


def shipped_chest() -> Bundle:
    """The network that a site's own heads are fitted on."""
    return Bundle.open(SHIPPED_MODELS / ARCHITECTURE)


def broadest_first(bundles: Iterable[Bundle]) -> list[Bundle]:
    return sorted(bundles, key=lambda bundle: -len(bundle.card.tasks))


@lru_cache(maxsize=1)
def shipped_models() -> Models:
    return load_models()
