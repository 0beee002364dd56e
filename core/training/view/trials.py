"""Puts inputs through the view check as serving does, and says which it would refuse."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import cv2
import numpy as np

from lungline.core.clinical.calls import MIN_LUNG_SHARE
from lungline.core.inference.marks import clean_frames
from lungline.core.inference.view_check import REFUSALS, ViewCheck, ViewEvidence, ViewSmoother
from lungline.core.inference.views import View
from lungline.core.media.beam import Beam, Size
from lungline.core.media.clip import open_clip
from lungline.core.media.frame import Frame
from lungline.core.simulation.not_ultrasound import (
    draw_desktop,
    draw_face,
    draw_noise,
    draw_test_card,
)
from lungline.core.simulation.other_modes import add_doppler, on_picture, random_beam
from lungline.core.training.shared.clips import TrainingClip

from .pools import air_picture, m_mode_picture, phantom_picture, picture_size

# Fewer frames in a row than this cannot make a positive at any usual τ.
SHORTEST_RUN = 3
SECTOR_HALF_ANGLE_RAD = 0.7
# The share of each held-out lung data set that each limit may refuse. Only organs come close.
LUNG_BUDGET = np.array([0.02 if view is View.OTHER_ORGAN else 0.004 for view in REFUSALS])
MIN_COHORT = 20

Drawing = Callable[[np.random.Generator], np.ndarray]
FromClip = Callable[[TrainingClip, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Trial:
    """One input's readings, made with limits of 0 so that any limits can be tried on them."""

    cohort: str
    source: str
    lung: bool
    readings: Sequence[tuple[ViewEvidence, float, bool]]

    def odds(self) -> np.ndarray | None:
        """The typical frame's log-odds of each refusal against lung."""
        margins = [r.margins for r, _, _ in self.readings if r.margins is not None]
        return np.median(margins, axis=0) if margins else None

    def passed(self, limits: np.ndarray) -> np.ndarray:
        """Whether each distinct frame is judged to be lung."""
        smoother, passed = ViewSmoother(), []
        for reading, time_s, repeat in self.readings:
            if reading.margins is not None:
                reading = replace(reading, margins=reading.margins - limits)
            view = smoother.push(reading, time_s, repeat=repeat)
            if not repeat:
                passed.append(view is View.LUNG)
        return np.array(passed)

    def refused(self, limits: np.ndarray) -> bool:
        """Lung is refused if it could not be called negative; anything else, if it gets no call."""
        passed = self.passed(limits)
        if passed.mean() >= MIN_LUNG_SHARE:
            return False
        longest = max((len(list(run)) for lung, run in groupby(passed) if lung), default=0)
        return self.lung or longest < SHORTEST_RUN


def choose_limits(trials: Sequence[Trial]) -> np.ndarray:
    """The lowest limits, from even odds up, that keep every lung data set within its budget."""
    odds = defaultdict(list)
    for trial in trials:
        if trial.lung and not trial.cohort.endswith("sector") and (x := trial.odds()) is not None:
            odds[trial.cohort].append(x)
    cohorts = [rows for rows in odds.values() if len(rows) >= MIN_COHORT] or list(odds.values())
    needed = [np.quantile(rows, 1 - LUNG_BUDGET, axis=0).diagonal() for rows in cohorts]
    return np.asarray(np.max([np.zeros(len(REFUSALS)), *needed], axis=0).round(2))


def read_frames(
    check: ViewCheck, frames: Iterable[Frame], region: Sequence[float] | None = None
) -> list[tuple[ViewEvidence, float, bool]]:
    tracked = clean_frames(frames, region)
    return [(check.read(f.pixels, beam, f.erased), f.time_s, f.repeat) for f, beam in tracked]


def file_trials(check: ViewCheck, clip: TrainingClip) -> Iterator[Trial]:
    """The file as it is and, if it is lung, cut to a sector."""
    source, lung = clip.source, bool(clip.label)
    kind = source.columns.get("view", "")
    cohort = "Heart and abdomen" if kind in {"heart", "abdomen"} else "Other organs and phantoms"
    if lung:
        cohort = f"Lung: {source.columns.get('dataset') or 'other files'}"
    with open_clip(source.path, source.file) as opened:
        readings = read_frames(check, opened.frames(), opened.info.region)
        yield Trial(cohort, source.patient, lung, readings)
        if lung:
            cut = (replace(frame, pixels=cut_to_sector(frame.pixels)) for frame in opened.frames())
            yield Trial(f"{cohort}, cut to a sector", source.patient, lung, read_frames(check, cut))


def still_trial(
    check: ViewCheck, cohort: str, source: str, lung: bool, pixels: np.ndarray
) -> Trial:
    return Trial(cohort, source, lung, read_frames(check, [Frame(0, 0.0, pixels)]))


def cut_to_sector(pixels: np.ndarray) -> np.ndarray:
    """Black out all but a phased array's wedge, with its tip at the top of the picture."""
    return cv2.bitwise_and(pixels, pixels, mask=_sector((pixels.shape[1], pixels.shape[0])))


@lru_cache(maxsize=2)
def _sector(size: Size) -> np.ndarray:
    wedge = Beam.fan(
        size, apex=(size[0] / 2, 0), half_angle_rad=SECTOR_HALF_ANGLE_RAD, near=0, far=size[1]
    )
    return wedge.mask().astype(np.uint8)


def _doppler_picture(clip: TrainingClip, rng: np.random.Generator) -> np.ndarray:
    beam = random_beam(picture_size(rng), rng)
    return add_doppler(on_picture(clip.image(0), beam), beam, rng)


# Each cohort's name, whether it is lung, and how to make one picture of it.
DRAWN: tuple[tuple[str, bool, Drawing], ...] = (
    ("Simulated: lung phantom", True, phantom_picture),
    ("Simulated: probe in air", False, air_picture),
    ("Simulated: noise", False, lambda rng: draw_noise(picture_size(rng), rng)),
    ("Simulated: desktops", False, lambda rng: draw_desktop(picture_size(rng), rng)),
    ("Simulated: faces", False, lambda rng: draw_face(picture_size(rng), rng)),
    ("Simulated: test cards", False, lambda rng: draw_test_card(picture_size(rng), rng)),
)
FROM_CLIPS: tuple[tuple[str, FromClip], ...] = (
    ("Simulated from held-out lung: M-mode", lambda clip, rng: m_mode_picture(clip.frames, rng)),
    ("Simulated from held-out lung: colour Doppler", _doppler_picture),
)
