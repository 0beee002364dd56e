"""Joins COCO boxes to the labelled clips, and reads the frames that they lie on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from lungline.core.errors import LunglineError
from lungline.core.inference.feed import Feed
from lungline.core.inference.inputs import InputSpec
from lungline.core.inference.marks import clean_frames
from lungline.core.media.beam import Beam
from lungline.core.media.clip import open_clip
from lungline.core.tables.coco import BoxedFrame

from .dataset import LabelledClip

# Frames this near a boxed one have the same boxes and other speckle, so they train too.
NEIGHBOURS = 2
HELD_SIZE = 160


@dataclass(frozen=True, eq=False)
class BoxedSample:
    """A boxed frame as the detector is served it, and larger with its neighbours for training.

    `recent` is the average of the frames before, for a network that sees motion.
    """

    clip: LabelledClip
    truth: BoxedFrame
    beam: Beam
    served: np.ndarray
    held: list[np.ndarray]
    recent: np.ndarray | None = None


def read_boxed_samples(
    boxed: Sequence[BoxedFrame],
    clips: Sequence[LabelledClip],
    spec: InputSpec,
    warn: Callable[[str], object],
) -> list[BoxedSample]:
    """The labels table, not the COCO file, says whose clip each is."""
    wanted: dict[LabelledClip, list[BoxedFrame]] = defaultdict(list)
    for frame in boxed:
        if clip := _clip_of(frame, clips):
            wanted[clip].append(frame)
        else:
            warn(
                f"Left out: boxes on {frame.file}, which is not exactly one of the labelled clips."
            )
    samples = []
    for clip, frames in wanted.items():
        try:
            samples += list(_read(clip, frames, spec, warn))
        except LunglineError as error:
            warn(f"Left out: {error}")
    if not samples:
        raise LunglineError("None of the boxes lies on a frame of the labelled clips.")
    return samples


def _clip_of(frame: BoxedFrame, clips: Sequence[LabelledClip]) -> LabelledClip | None:
    if frame.sha256:
        return next((clip for clip in clips if clip.sha256 == frame.sha256), None)
    ending = PurePosixPath(frame.file.replace("\\", "/")).parts
    named = [clip for clip in clips if clip.path.parts[-len(ending) :] == ending]
    return named[0] if len(named) == 1 else None


def _read(
    clip: LabelledClip, boxed: Sequence[BoxedFrame], spec: InputSpec, warn: Callable[[str], object]
) -> Iterator[BoxedSample]:
    near = {b.frame + step for b in boxed for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
    larger = replace(spec, size=HELD_SIZE)
    seen, feed = {}, Feed([spec])
    with open_clip(clip.path, clip.file) as opened:
        for frame, beam in clean_frames(opened.frames(), opened.info.region):
            if frame.index > max(near):
                break
            samples = feed.push(frame, beam) if spec.memory_s or frame.index in near else {}
            if frame.index in near and beam is not None:
                seen[frame.index] = beam, samples[spec], larger.sample(frame.pixels, beam)
    for truth in boxed:
        if truth.frame not in seen:
            warn(f"Left out: {clip.file} has no frame {truth.frame} with an ultrasound beam.")
            continue
        beam, (served, recent), _ = seen[truth.frame]
        held = [
            sample
            for index, (its_beam, _, sample) in seen.items()
            if abs(index - truth.frame) <= NEIGHBOURS and its_beam == beam
        ]
        yield BoxedSample(clip, truth, beam, served, held, recent)
