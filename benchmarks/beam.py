"""How far the beam moves when a clip is altered, and what finding it costs.

python -m benchmarks.beam FOLDER [--every N] [--only ALTERATION]...

It takes the public files of patients that the scan area network did not train on.
"""

import time
from itertools import islice
from pathlib import Path

import click
import cv2
import numpy as np
from tqdm import tqdm

from lungline.core.evaluation.training_overlap import KnownFile, TrainingOverlap
from lungline.core.inference.bundle import Bundle
from lungline.core.inference.card import Task
from lungline.core.media.beam import Beam
from lungline.core.media.beam_finder import MAX_PICTURES
from lungline.core.media.beam_tracker import BeamTracker
from lungline.core.media.clip import open_clip
from lungline.core.media.frame import Frame
from lungline.core.paths import SHIPPED_MODELS
from lungline.core.tables.catalogue import read_catalogue

from .alterations import ALTERATIONS, Pictures

# In beam coordinates: about five pixels of a network's input.
MOVED = 0.05
only_option = click.option(
    "--only", multiple=True, type=click.Choice(list(ALTERATIONS)), help="Default: all of them."
)


def first_beams(pictures: Pictures) -> list[Beam]:
    frames = (Frame(n, n / MAX_PICTURES, picture) for n, picture in enumerate(pictures))
    return [b for b in next(BeamTracker().track_panes(frames))[1].values() if not b.doubtful]


def displacement(pictures: Pictures, alteration: str, before: list[Beam] | None = None) -> float:
    """The mean distance that the lung moves in beam coordinates; 1 if the beam is lost."""
    altered = ALTERATIONS[alteration](pictures)
    before, after = before or first_beams(pictures), first_beams(altered.pictures)
    if not (before and after):
        return float(bool(before or after))
    return min(before[0].distance_to(beam, altered.matrix) for beam in after)


def is_new_to_the_finder(sha256: str) -> bool:
    return not TrainingOverlap(Bundle.open(SHIPPED_MODELS / Task.AREA).card).includes(
        KnownFile(sha256)
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--every", type=click.IntRange(1), default=1, help="Take one file in this many.")
@only_option
def main(folder: Path, every: int, only: tuple[str, ...]) -> None:
    cv2.setNumThreads(1)
    names = only or tuple(ALTERATIONS)
    files = [clip.file for clip in read_catalogue() if is_new_to_the_finder(clip.sha256)]
    moves, costs_s = [], []
    for file in tqdm(files[::every], mininterval=5):
        with open_clip(folder / file) as clip:
            pictures = [frame.pixels for frame in islice(clip.frames(), 0, 3 * MAX_PICTURES, 3)]
        start = time.process_time()
        before = first_beams(pictures)
        costs_s.append(time.process_time() - start)
        moves.append([displacement(pictures, name, before) for name in names])
    click.echo(f"{len(moves)} files, {1000 * np.median(costs_s):.0f} ms to find each one's beam\n")
    click.echo(f"| alteration | median move | moved over {MOVED} |\n| --- | --- | --- |")
    for name, column in zip(names, np.transpose(moves), strict=True):
        click.echo(f"| {name} | {np.median(column):.3f} | {np.mean(column > MOVED):.1%} |")


if __name__ == "__main__":
    main()
