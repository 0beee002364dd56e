"""Batches for the view check. Lung and other organs get the same beam shapes and the same marks."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import cv2
import numpy as np

from lungline.core.inference.inputs import InputSpec
from lungline.core.inference.view_check import REFUSALS
from lungline.core.inference.views import View
from lungline.core.simulation.consolidation import (
    Consolidation,
    ConsolidationKind,
    draw_consolidation,
)
from lungline.core.simulation.lung_base import draw_effusion, draw_liver
from lungline.core.simulation.other_modes import random_beam
from lungline.core.simulation.texture import centres, smooth_noise
from lungline.core.training.shared.augment import random_look, random_view, to_bytes
from lungline.core.training.shared.clips import HELD_SIZE, TrainingClip
from lungline.core.training.shared.fit import Batch

from .pools import m_mode_sample

CLASSES = (View.LUNG, *REFUSALS)
AUGMENTED_SIZE = 96
M_MODES_PER_THOUSAND_STEPS = 800


class ViewExamples:
    """`clips` with the label True are lung; the others show another organ."""

    def __init__(
        self,
        clips: Sequence[TrainingClip],
        pools: Mapping[str, np.ndarray],
        spec: InputSpec,
        steps: int,
        seed: int,
    ) -> None:
        self._pools, self._spec = dict(pools), spec
        self._lungs = _Chooser([clip for clip in clips if clip.label])
        self._organs = _Chooser([clip for clip in clips if not clip.label])
        rng = np.random.default_rng(seed)
        count = max(4, M_MODES_PER_THOUSAND_STEPS * steps // 1000)
        sweeps = [m_mode_sample(self._lungs(rng).frames, rng) for _ in range(count)]
        self._pools["m-mode"] = np.array(sweeps)

    def __call__(self, step: int, rng: np.random.Generator) -> Batch:
        makers: list[tuple[View, int, Callable[[], np.ndarray]]] = [
            (View.LUNG, 24, lambda: self._scan(self._real(self._lungs, rng), rng)),
            (View.LUNG, 5, lambda: self._scan(self._painted_lung(rng), rng)),
            (View.LUNG, 3, lambda: self._scan(self._drawn("phantom", rng), rng)),
            (
                View.OTHER_ORGAN,
                6,
                lambda: self._organ(_bent(self._real(self._organs, rng), rng), rng),
            ),
            (View.OTHER_ORGAN, 13, lambda: self._organ(self._drawn_organ(rng), rng)),
            (View.NO_CONTACT, 3, lambda: _level(self._drawn("air", rng), rng)),
            (View.M_MODE, 4, lambda: _level(self._drawn("m-mode", rng), rng)),
            (View.NOT_ULTRASOUND, 6, lambda: _level(self._drawn("not-ultrasound", rng), rng)),
        ]
        size = (self._spec.size, self._spec.size)
        images, views = [], []
        for view, count, make in makers:
            for _ in range(count):
                sample = cv2.resize(to_bytes(make()), size, interpolation=cv2.INTER_AREA)
                images.append(self._spec.scale(sample))
                views.append(CLASSES.index(view))
        return {"image": np.array(images), "view": np.array(views, np.int32)}

    def _drawn(self, pool: str, rng: np.random.Generator) -> np.ndarray:
        return self._pools[pool][rng.integers(len(self._pools[pool]))] / np.float32(255)

    def _real(self, choose: "_Chooser", rng: np.random.Generator) -> np.ndarray:
        clip = choose(rng)
        image = clip.image(int(rng.integers(len(clip.frames))))
        return _uncropped(image) if rng.random() < 0.5 else image

    def _painted_lung(self, rng: np.random.Generator) -> np.ndarray:
        """The lung views that look most like another organ, painted under a real chest wall."""
        clip = self._lungs(rng)
        frame = int(rng.integers(len(clip.frames))) // 8 * 8
        image, pleura = _uncropped(clip.image(frame)), clip.pleura(frame).depth
        kind = rng.random()
        if kind < 0.5:
            image, _ = draw_effusion(image, pleura, rng, collapsed_lung=kind < 0.35)
        elif kind < 0.75:
            image = draw_liver(image, pleura, rng.uniform(0.25, 0.7), rng)
        else:
            u, width, depth = rng.uniform((0.35, 0.3, 0.15), (0.65, 0.9, 0.6))
            lesion = Consolidation(u, width, depth, ConsolidationKind.TISSUE_LIKE)
            image, _ = draw_consolidation(image, pleura, lesion, rng)
        return self._maybe_cropped(image, rng)

    def _drawn_organ(self, rng: np.random.Generator) -> np.ndarray:
        """A drawn organ, often with a real clip's body wall and grain, lest those mean lung."""
        image = self._drawn("organ", rng)
        if rng.random() < 0.3:
            return image
        real = _uncropped(self._real(self._lungs, rng))
        smooth = cv2.blur(real, (9, 9))
        image = cv2.blur(image, (1, 3)) * np.clip((real + 0.02) / (smooth + 0.02), 0.6, 1.5)
        wall = np.clip((rng.uniform(0.03, 0.16) - centres(HELD_SIZE)[:, None]) / 0.05, 0, 1)
        return np.asarray(image + wall * (real - image), np.float32)

    def _organ(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._scan(self._maybe_cropped(image, rng), rng)

    def _maybe_cropped(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Cut off the corners that a lung clip's publisher cut off, as often as lung lacks them."""
        if rng.random() < 0.5:
            return image
        left, right = _shown_span(self._lungs(rng).frames.max(axis=0))
        columns = np.arange(HELD_SIZE)
        return image * ((columns >= left) & (columns <= right))

    def _scan(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The same anatomy on another probe and machine."""
        if rng.random() < 0.25:
            image = cv2.remap(image, *_recut(int(rng.integers(64))), cv2.INTER_LINEAR)
        if rng.random() < 0.65:
            image = random_view(image, AUGMENTED_SIZE, rng)
        else:
            image = cv2.resize(image[:, :: rng.choice([-1, 1])], (AUGMENTED_SIZE, AUGMENTED_SIZE))
        image = random_look(image, rng)
        if rng.random() < 0.2:  # a grey backdrop
            image = image + (image > 0) * np.float32(rng.uniform(0, 0.15))
        return _annotated(image, rng) if rng.random() < 0.15 else image


class _Chooser:
    """Picks clips so that one large source does not drown out the small ones."""

    def __init__(self, clips: Sequence[TrainingClip]) -> None:
        self._clips = clips
        sizes = Counter(clip.source.patient for clip in clips)
        weights = np.cumsum([sizes[clip.source.patient] ** -0.5 for clip in clips])
        self._bounds = weights / weights[-1]

    def __call__(self, rng: np.random.Generator) -> TrainingClip:
        return self._clips[int(np.searchsorted(self._bounds, rng.random()))]


def _level(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Only a flip and a change of tone: level lines are what marks air and M-mode."""
    return (image[:, :: rng.choice([-1, 1])] ** rng.uniform(0.65, 1.5)).astype(np.float32)


def _shown_span(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first and last column of picture; the whole row where it is mostly black."""
    shown = image > 0
    last = image.shape[1] - 1
    left, right = shown.argmax(axis=1)[:, None], last - shown[:, ::-1].argmax(axis=1)[:, None]
    wide = right - left > 0.4 * last
    return left * wide, np.where(wide, right, last)


def _uncropped(image: np.ndarray) -> np.ndarray:
    """Fill a fan's cut-off corners with the mirror image of what lies beside them."""
    left, right = _shown_span(image)
    columns = np.arange(image.shape[1])
    left, right = left + 2 * (left > 0), right - 2 * (right < columns[-1])
    mirrored = right - np.abs(right - (left + np.abs(columns - left)))
    return np.take_along_axis(image, mirrored.clip(0, columns[-1]), axis=1)


@cache
def _recut(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Tables that redraw a scan made with one probe as cut to the shape of another."""
    rng = np.random.default_rng(seed)
    scanned, cut = random_beam((256, 256), rng), random_beam((256, 256), rng)
    u, v = scanned.from_picture(*cut.to_picture(centres(HELD_SIZE), centres(HELD_SIZE)[:, None]))
    return (u * HELD_SIZE - 0.5).astype(np.float32), (v * HELD_SIZE - 0.5).astype(np.float32)


def _bent(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another patient's shapes: the few real organ files would otherwise be learnt by heart."""
    shape = image.shape[0], image.shape[1]
    down, across = np.indices(shape, np.float32)
    x, y = (at + rng.uniform(0, 7) * smooth_noise(shape, (3, 3), rng) for at in (across, down))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT_101)


def _annotated(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Arrows and letters, as on published figures."""
    ink = np.zeros(image.shape, np.uint8)
    for _ in range(rng.integers(1, 4)):
        start = rng.integers(5, len(image) - 10, 2)
        if rng.random() < 0.5:
            end = start + rng.integers(-12, 12, 2)
            cv2.arrowedLine(ink, start.tolist(), end.tolist(), (255,), 1, cv2.LINE_AA, 0, 0.3)
        else:
            text = "".join(rng.choice(list("ABLPeinru"), rng.integers(1, 8)))
            cv2.putText(
                ink, text, start.tolist(), 0, rng.uniform(0.15, 0.3), (255,), 1, cv2.LINE_AA
            )
    return np.maximum(image, ink * np.float32(rng.uniform(0.5, 1) / 255))
