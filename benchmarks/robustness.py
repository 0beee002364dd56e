"""Same clip, same call: how often a harmless change to a public clip flips its B-line call.

    python -m benchmarks.robustness FOLDER --work DIR

DIR is the `--keep-work` folder of the run that made the shipped model. Each clip is then scored
by the fold model that never saw its patient. Without it the shipped model scores clips that it
trained on, which flatters it. A change to or from "not assessable" counts as a flip.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
from tqdm import tqdm

from lungline.core.clinical.calls import call
from lungline.core.clinical.findings import Finding
from lungline.core.evaluation.statistics import Estimate, wilson
from lungline.core.evaluation.training_overlap import KnownFile, ModelsOverlap
from lungline.core.inference.analyser import analyse_frames
from lungline.core.inference.bundle import Bundle
from lungline.core.inference.models import Models, shipped_models
from lungline.core.media.clip import open_clip
from lungline.core.media.frame import Frame
from lungline.core.media.repeats import RepeatDetector
from lungline.core.tables.catalogue import read_catalogue

from .alterations import ALTERATIONS, Pictures

FINDING = Finding.B_LINES


def fold_models(work: Path) -> list[Models]:
    """The run's fold models, with the shipped calibration and thresholds."""
    shipped = shipped_models().bundle(FINDING).card
    models = []
    for bundle in map(Bundle.open, sorted(work.glob("*/fold-?")) + sorted(work.glob("*/external"))):
        head = replace(bundle.card.head, slope=shipped.head.slope, offset=shipped.head.offset)
        card = replace(bundle.card, head=head, t=shipped.t, tau=shipped.tau)
        models.append(Models(*filter(None, [shipped_models().view]), replace(bundle, card=card)))
    return models


def verdict(pictures: Pictures, times: list[float], models: Models) -> bool | None:
    repeats = RepeatDetector()
    frames = (Frame(i, times[i], p, repeats.is_repeat(p, times[i])) for i, p in enumerate(pictures))
    trace = analyse_frames(frames, models).trace(FINDING)
    return call(FINDING, trace, models.default_point(FINDING)).positive


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--work", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=1, help="Take every nth labelled clip.")
def main(folder: Path, work: Path | None, every: int) -> None:
    candidates = fold_models(work) if work else []
    shipped = Models(*filter(None, [shipped_models().view]), shipped_models().bundle(FINDING))
    clips = [clip for clip in read_catalogue() if clip.b_lines is not None][::every]
    flips: Counter[str] = Counter()
    for clip in tqdm(clips, mininterval=5):
        unseen = [
            m
            for m in candidates
            if FINDING not in ModelsOverlap(m).findings(KnownFile(clip.sha256))
        ]
        models = unseen[-1] if work else shipped
        with open_clip(folder / clip.file) as opened:
            frames = list(opened.frames())
        pictures, times = [f.pixels for f in frames], [f.time_s for f in frames]
        before = verdict(pictures, times, models)
        for name, alter in ALTERATIONS.items():
            flips[name] += verdict(alter(pictures), times, models) != before
    click.echo(f"{len(clips)} clips, {'held-out' if work else 'shipped'} models")
    for name in ALTERATIONS:
        share = flips[name] / len(clips)
        click.echo(f"{name:<16}{Estimate(share, *wilson(share, len(clips))).show('.1%')}")


if __name__ == "__main__":
    main()
