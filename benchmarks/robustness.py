"""Same clip, same call: how often a harmless change to a public clip flips its calls.

    python -m benchmarks.robustness FOLDER --work DIR [--every N] [--only ALTERATION]...

DIR is the `--keep-work` folder of the run that made the chest network. Each clip is then scored
by the fold model that never saw its patient. Without it the shipped model scores clips that it
trained on, which flatters it. A change to or from "not assessable" counts as a flip.
"""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import click
import cv2
from tqdm import tqdm

from lungline.core.clinical.calls import Call, call
from lungline.core.clinical.findings import Finding
from lungline.core.evaluation.statistics import share_of
from lungline.core.evaluation.training_overlap import KnownFile, TrainingOverlap
from lungline.core.inference.analyser import analyse_frames
from lungline.core.inference.bundle import Bundle
from lungline.core.inference.models import Models, shipped_models
from lungline.core.media.clip import open_clip
from lungline.core.media.frame import Frame
from lungline.core.media.repeats import RepeatDetector
from lungline.core.tables.catalogue import read_catalogue

from .alterations import ALTERATIONS, Pictures
from .beam import is_new_to_the_finder, only_option


def fold_models(work: Path) -> list[Models]:
    """The run's fold models, with the shipped calibration and thresholds."""
    shipped = shipped_models().bundle(Finding.B_LINES).card
    models = []
    for bundle in map(Bundle.open, sorted(work.glob("*/fold-?"))):
        card = replace(bundle.card, outputs=shipped.outputs, settings=shipped.settings)
        models.append(Models(*shipped_models().bundles, replace(bundle, card=card)))
    return models


def verdicts(pictures: Pictures, times: list[float], models: Models) -> list[Call]:
    repeats = RepeatDetector()
    frames = (Frame(i, times[i], p, repeats.is_repeat(p, times[i])) for i, p in enumerate(pictures))
    analysis = analyse_frames(frames, models, boxes=False, threads=1)
    return [call(f, analysis.trace(f), models.default_point(f)) for f in models.findings]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--work", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=1, help="Take every nth labelled clip.")
@click.option("--seconds", default=3.0, help="Take this much of each clip.")
@click.option("--unseen", is_flag=True, help="Only patients new to the scan area network too.")
@only_option
def main(
    folder: Path, work: Path | None, every: int, seconds: float, unseen: bool, only: tuple[str, ...]
) -> None:
    cv2.setNumThreads(1)
    candidates = (
        [(TrainingOverlap(m.bundle(Finding.B_LINES).card), m) for m in fold_models(work)]
        if work
        else []
    )
    clips = [clip for clip in read_catalogue() if clip.b_lines is not None]
    clips = [clip for clip in clips if not unseen or is_new_to_the_finder(clip.sha256)][::every]
    pairs: dict[str, list[tuple[Call, Call]]] = {name: [] for name in only or ALTERATIONS}
    for clip in tqdm(clips, mininterval=5):
        known = KnownFile(clip.sha256)
        held_out = [models for overlap, models in candidates if not overlap.includes(known)]
        models = held_out[-1] if work else shipped_models()
        with open_clip(folder / clip.file) as opened:
            frames = list(takewhile(lambda frame: frame.time_s < seconds, opened.frames()))
        pictures, times = [f.pixels for f in frames], [f.time_s for f in frames]
        before = verdicts(pictures, times, models)
        for name, calls in pairs.items():
            calls += zip(
                before, verdicts(ALTERATIONS[name](pictures).pictures, times, models), strict=True
            )
    click.echo(f"{len(clips)} clips, {'held-out' if work else 'shipped'} classifiers\n")
    click.echo(
        "| alteration | finding | calls changed | of them, no call | mean move of the score |"
    )
    click.echo("| --- | --- | --- | --- | --- |")
    for name, calls in pairs.items():
        for finding in dict.fromkeys(a.finding for a, _ in calls):
            own = [(a, b) for a, b in calls if a.finding == finding]
            changed = [b.positive for a, b in own if a.positive != b.positive]
            moves = [abs(a.score - b.score) for a, b in own if a.score and b.score]
            click.echo(
                f"| {name} | {finding.label} | {share_of(len(changed), len(own)).show('.1%')} "
                f"| {changed.count(None)} | {sum(moves) / max(len(moves), 1):.3f} |"
            )


if __name__ == "__main__":
    main()
