"""Trains chest networks: once on simulation alone, and then from there on real files.

The first stage sees no patient, so every fold can share it and none leaks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import keras
import numpy as np

from lungline.core.inference.bundle import Bundle
from lungline.core.inference.card import Card, Head, Output, Task
from lungline.core.inference.chest import FULL_HEAT
from lungline.core.inference.view_check import REFUSALS, named_limits
from lungline.core.training.shared.calibration import RAW_SLOPE
from lungline.core.training.shared.fit import Batch, Schedule, fit, predictor
from lungline.core.training.shared.kept_models import kept_model
from lungline.core.training.shared.networks import load_weights

from .course import Source, batch, loss
from .example import INPUT
from .files import FINDINGS
from .network import load_edges
from .pools import Pool, not_a_scan, simulated
from .scans import Scan
from .sources import painted_on, real_sources, under_walls

BATCH = 32
# Each other stage's length, and each pool's size, for one step of a fold's training.
SIMULATED_STEPS, FINAL_STEPS = 3.0, 1.0
POOL_SIZES = {"simulated": 16.0, "not-a-scan": 1.2, "painted-on": 8.0, "under-walls": 2.5}
SIMULATED_RATE, REAL_RATE, FINAL_RATE = 2e-3, 1e-3, 4e-4
SCORED_FRAMES = 16
# A frame is refused when another view is this much likelier than lung, in log-odds...
VIEW_LIMIT = 0.0
# ...or when the pooled evidence of pleura, solid lung and fluid are all below this.
LEAST_ANATOMY = -0.5


@dataclass(frozen=True)
class ChestMaker:
    """Makes each network once, and keeps it in `folder`. `steps` is the length of a fold's."""

    folder: Path
    name: str
    scans: Sequence[Scan]
    steps: int
    seed: int

    def on_simulation(self) -> Bundle:
        def train(model: keras.Model, schedule: Schedule) -> None:
            load_edges(model)
            sources = self._painted(frozenset(), simulated=30, not_a_scan=2)
            fit(model, lambda _, rng: batch(sources, BATCH, rng), loss, schedule)

        schedule = Schedule(round(SIMULATED_STEPS * self.steps), SIMULATED_RATE, self.seed)
        return kept_model(self.folder / "simulation", self._card([]), train, schedule)

    def on_files(self, title: str, scans: Sequence[Scan], starts: Sequence[Bundle]) -> Bundle:
        """A network trained on `scans` from the mean of `starts`, which share their own start."""
        files = frozenset(scan.file.clip.sha256 for scan in scans)

        def train(model: keras.Model, schedule: Schedule) -> None:
            each = [load_weights(model, start).get_weights() for start in starts]
            model.set_weights([np.mean(weights, axis=0) for weights in zip(*each, strict=True)])
            fit(model, self._batches(model, scans, files, schedule.steps), loss, schedule)

        def ranging() -> np.ndarray:
            sources = self._painted(files, simulated=2, not_a_scan=0.3, painted_on=5)
            return batch(sources, min(4 * BATCH, 8 * self.steps), np.random.default_rng(0))["image"]

        schedule = Schedule(self.steps, REAL_RATE, self.seed + sum(title.encode()))
        if len(starts) > 1:
            steps = round(FINAL_STEPS * self.steps)
            schedule = replace(schedule, steps=steps, learning_rate=FINAL_RATE)
        folder, card = self.folder / title, self._card(scans)
        return kept_model(folder, card, train, schedule, start=starts[0], ranging=ranging)

    def _batches(
        self, model: keras.Model, scans: Sequence[Scan], files: frozenset[str], steps: int
    ) -> Callable[[int, np.random.Generator], Batch]:
        pooled, half = predictor(model, "logits"), [0]

        @cache
        def scores(scan: Scan, half: int) -> tuple[np.ndarray, np.ndarray]:
            every = -(-len(scan) // SCORED_FRAMES)
            frames = np.arange(half % every, len(scan), every)
            images = np.array([scan.held.served(frame, INPUT) for frame in frames])
            # One batch size, so that the processor's kernels are prepared once.
            padded = np.resize(images, (SCORED_FRAMES, *INPUT.shape))
            return frames, pooled(padded)[: len(frames)] if len(scan) > 1 else np.zeros((1, 8))

        sources = real_sources(scans, lambda scan: scores(scan, half[0]))
        sources += self._painted(files, simulated=6, not_a_scan=0.8, painted_on=6, under_walls=2.5)

        def batches(step: int, rng: np.random.Generator) -> Batch:
            half[0] = int(step > 0.4 * steps)
            return batch(sources, BATCH, rng)

        return batches

    def _painted(self, files: frozenset[str], **counts: float) -> list[Source]:
        reaches = {"simulated": 0.45, "not_a_scan": 0.15, "painted_on": 1.0, "under_walls": 0.45}
        drawn = {
            name: (pool := self._pool(name.replace("_", "-"))) and pool.drawer(files)
            for name in counts
        }
        return [Source(draw, counts[name], reaches[name]) for name, draw in drawn.items() if draw]

    def _pool(self, name: str) -> Pool | None:
        make, count = self._makers[name](), max(round(POOL_SIZES[name] * self.steps), 4)
        return make and Pool(self.folder / f"{name}.npy", make, count, self.seed)

    @cached_property
    def _makers(self) -> dict[str, Callable]:
        return {
            "simulated": lambda: simulated,
            "not-a-scan": lambda: not_a_scan,
            "painted-on": lambda: painted_on(self.scans),
            "under-walls": lambda: under_walls(self.scans),
        }

    def _card(self, scans: Sequence[Scan]) -> Card:
        head = Head((0, 1), slope=RAW_SLOPE, full_heat=(FULL_HEAT, FULL_HEAT))
        limits = named_limits(np.full(len(REFUSALS), VIEW_LIMIT))
        return Card(
            name=self.name,
            task="chest",
            architecture="chest",
            input=INPUT,
            outputs={finding.key: Output(head, 0.5, 3) for finding in FINDINGS},
            also=(Task.VIEW, Task.DETECTOR),
            settings={"limits": limits, "least_anatomy": LEAST_ANATOMY},
            trained_on=frozenset(scan.file.clip.sha256 for scan in scans),
        )
