"""How far the beam moves when a clip is altered, and what finding and checking it cost.

python -m benchmarks.beam FOLDER [--every N]
"""

import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import click
import cv2
import numpy as np
from tqdm import tqdm

from lungline.core.inference.models import shipped_models
from lungline.core.media.beam_finder import MAX_PICTURES, find_beam
from lungline.core.media.clip import open_clip
from lungline.core.media.discovery import Found, find_clips

from .alterations import ALTERATIONS, Pictures, screen_for

# In beam coordinates: about five pixels of a network's input.
MOVED = 0.05


def displacement(pictures: Pictures, alteration: str) -> float:
    """The mean distance that points of the lung move in beam coordinates; 1 if the beam is lost."""
    altered = ALTERATIONS[alteration](pictures)
    before, after = find_beam(pictures), find_beam(altered)
    if before is None or after is None:
        return float(before is not after)
    u, v = np.meshgrid(np.linspace(0.1, 0.9, 7), np.linspace(0.05, 0.95, 7))
    x, y = before.to_picture(u, v)
    shown, (width, height) = before.contains(x, y), before.size
    if alteration == "flip":
        x, u = width - x, 1 - u
    elif alteration == "screen":
        screen = screen_for(pictures)
        x, y = x + screen.origin[0], y + screen.origin[1]
        height, width = screen.around(pictures[0]).shape[:2]
    new_u, new_v = after.from_picture(x * after.size[0] / width, y * after.size[1] / height)
    return float(np.hypot(new_u - u, new_v - v)[shown].mean())


def costs(pictures: Pictures) -> dict[str, float]:
    """Milliseconds of processor time."""
    beam, check = find_beam(pictures), shipped_models().view_check
    if beam is None or check is None:
        return {}
    grey = cv2.cvtColor(pictures[0], cv2.COLOR_RGB2GRAY)
    return {
        "Find the beam, once a clip": _cost_ms(lambda: find_beam(pictures), 2),
        "Resample a frame to 96×96": _cost_ms(lambda: beam.rectify(grey), 20),
        "View check of a frame": _cost_ms(lambda: check.read(pictures[0], beam), 20),
    }


def _cost_ms(work: Callable[[], object], repeats: int) -> float:
    work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return 1000 * (time.process_time() - start) / repeats


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--every", type=click.IntRange(1), default=1, help="Take one file in this many.")
def main(folder: Path, every: int) -> None:
    cv2.setNumThreads(1)
    paths = sorted(found.path for found in find_clips([folder]) if isinstance(found, Found))
    moves, timings = [], []
    for path in tqdm(paths[::every], mininterval=1):
        with open_clip(path) as clip:
            pictures = [frame.pixels for frame in islice(clip.frames(), 0, 3 * MAX_PICTURES, 3)]
        moves.append([displacement(pictures, name) for name in ALTERATIONS])
        timings.append(costs(pictures))
    click.echo(f"{len(moves)} files\n\n| alteration | median move | moved over {MOVED} |")
    click.echo("| --- | --- | --- |")
    for name, column in zip(ALTERATIONS, np.transpose(moves), strict=True):
        click.echo(f"| {name} | {np.median(column):.3f} | {np.mean(column > MOVED):.1%} |")
    click.echo("\n| step | median ms |\n| --- | --- |")
    for step in max(timings, key=len):
        click.echo(f"| {step} | {np.median([each[step] for each in timings if each]):.2f} |")


if __name__ == "__main__":
    main()
