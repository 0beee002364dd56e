"""How often marks drawn on a public clip change its calls, with and without the eraser.

    python -m benchmarks.marks FOLDER

Only patients that the mark finder never saw are used. Each row compares the first two seconds of a
file with the same frames unmarked and unerased, in the same beam.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from tqdm import tqdm

from lungline.core.clinical.calls import call
from lungline.core.inference.analyser import analyse_frames
from lungline.core.inference.marks import MarkEraser, clean_frames
from lungline.core.inference.models import shipped_models
from lungline.core.media.beam import Beam
from lungline.core.media.clip import open_clip
from lungline.core.media.frame import Frame
from lungline.core.simulation import marks
from lungline.core.tables.catalogue import read_catalogue
from lungline.core.training.marks.examples import trained_on

from .alterations import Pictures, recompress

FRAMES = 50
Outcome = tuple[list[bool | None], np.ndarray]


def outcome(frames: list[Frame], pictures: Pictures, beam: Beam, erase: bool) -> Outcome:
    """Each finding's call, and its probabilities."""
    models = shipped_models()
    shown = [replace(frame, pixels=pixels) for frame, pixels in zip(frames, pictures, strict=True)]
    with nullcontext() if erase else patch.object(MarkEraser, "erase", lambda _, frame, __: frame):
        analysis = analyse_frames(shown, beam=beam, boxes=False, threads=1)
    calls = [call(f, analysis.trace(f), models.default_point(f)).positive for f in models.findings]
    return calls, np.array([analysis.p[finding] for finding in models.findings])


def cases(clean: Pictures, rng: np.random.Generator) -> Iterator[tuple[str, Pictures, Pictures]]:
    """A name, the marked pictures, and the pictures to compare them with."""
    yield "no mark", clean, clean
    for painter in (marks.text, marks.caliper, marks.line):
        ink, colour = painter(clean[0].shape[:2], rng), marks.ink_colour(rng)
        marked = [marks.painted(pixels, ink, colour) for pixels in clean]
        yield painter.__name__, marked, clean
    if len(clean) > 1:
        start = len(clean) // 3
        yield "line, from part-way", clean[:start] + marked[start:], clean
        yield "line, recompressed", recompress(marked).pictures, recompress(clean).pictures


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=1, help="Take every nth file.")
def main(folder: Path, every: int) -> None:
    rng = np.random.default_rng(0)
    changes = defaultdict(list)
    clips = [clip for clip in read_catalogue() if not trained_on(clip.patient)][::every]
    for clip in tqdm(clips, mininterval=20):
        with open_clip(folder / clip.file) as opened:
            frames = list(islice(opened.frames(), FRAMES))
        if (beam := next((beam for _, beam in clean_frames(frames) if beam), None)) is None:
            continue
        clean = [frame.pixels for frame in frames]
        usual = outcome(frames, clean, beam, erase=False)
        for name, marked, plain in cases(clean, rng):
            fitted = beam.resized(marked[0].shape[1::-1])
            calls, p = usual if plain is clean else outcome(frames, plain, fitted, erase=False)
            for erase in (False, True):
                new_calls, new_p = outcome(frames, marked, fitted, erase)
                changes[name, erase].append(
                    (new_calls != calls, np.abs(new_p - p).mean(axis=1).max())
                )
    click.echo(f"{'':<30}files with a changed call   mean change in p: median, largest")
    for (name, erase), rows in changes.items():
        flips, moves = np.transpose(rows)
        label, count = (
            f"{name}, {'erased' if erase else 'left in'}",
            f"{flips.sum():.0f} of {len(rows)}",
        )
        click.echo(f"{label:<30}{count:<28}{np.median(moves):.3f}  {moves.max():.3f}")


if __name__ == "__main__":
    main()
