"""What a head on the frozen chest network learns, from how many clips, and how fast.

    python -m benchmarks.adapting curve CLIPS --labels L --start DIR --dataset pocus b_lines
    python -m benchmarks.adapting sliding

`curve` uses only patients that the model in DIR never saw. Each draw puts patients aside at random
until they have 40 clips, fits on 10, 20 and all 40 of those, and tests on all the other patients.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from lungline.core.clinical.calls import clip_score
from lungline.core.clinical.findings import Finding
from lungline.core.evaluation.dataset import LabelledClip, read_dataset
from lungline.core.evaluation.statistics import auc
from lungline.core.evaluation.training_overlap import TrainingOverlap
from lungline.core.inference.bundle import Bundle
from lungline.core.inference.models import shipped_chest
from lungline.core.inference.site_head import SiteHead
from lungline.core.media.beam import BeamKind
from lungline.core.media.video import write_video
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene
from lungline.core.training.adapting.fitting import fit_head
from lungline.core.training.adapting.run import Adapted, assessable, is_flagged, train_head
from lungline.core.training.adapting.trunk import SummarisedClip, Trunk

SIZES = (10, 20, 40)
PATH = click.Path(exists=True, path_type=Path)
START = click.option("--start", type=PATH, help="A chest model. Default: the shipped one.")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=PATH)
@click.argument("columns", nargs=-1, required=True)
@click.option("--labels", type=PATH, required=True)
@click.option("--dataset", help="Use only the rows with this in their dataset column.")
@click.option("--draws", default=30, show_default=True)
@START
def curve(
    folder: Path, columns: list[str], labels: Path, dataset: str, draws: int, start: Path | None
) -> None:
    bundle = _chest(start)
    summaries: dict[str, SummarisedClip] = {}
    for column in columns:
        finding = Finding.of_this_site(column).declare()
        listed = read_dataset(folder, labels, finding).clips
        overlap = TrainingOverlap(bundle.card, listed)
        wanted = [
            clip
            for clip in listed
            if clip.trusted_label is not None
            and dataset in (None, clip.columns.get("dataset"))
            and not overlap.includes(clip)
        ]
        with TemporaryDirectory() as scratch:
            trunk = Trunk(bundle, finding, Path(scratch))
            summaries |= {c.sha256: trunk.summarise(c) for c in wanted if c.sha256 not in summaries}
        clips = [replace(summaries[clip.sha256], source=clip) for clip in wanted]
        _show_curve(trunk, list(assessable(trunk, clips, lambda _: None)), len(clips), draws)


def _show_curve(trunk: Trunk, clips: list[SummarisedClip], offered: int, draws: int) -> None:
    positive = sum(bool(clip.source.label) for clip in clips)
    click.echo(
        f"\n{trunk.finding}: {len(clips)} assessable files of {offered}, {positive} positive, "
        f"from {len({clip.source.patient for clip in clips})} patients"
    )
    rows = []
    for _, (train, test) in zip(range(draws), _draws(clips), strict=False):
        heads = [trunk.head, *(fit_head(trunk, train[:size]) for size in SIZES)]
        rows.append([_measures(trunk, test, head) for head in heads])
    click.echo(f"clips  errors (10th-90th centile of {len(rows)} draws)  balanced accuracy  AUC")
    for size, drawn in zip((0, *SIZES), np.swapaxes(rows, 0, 1) if rows else (), strict=False):
        errors, balanced, area = drawn.mean(axis=0)
        low, high = np.quantile(drawn[:, 0], [0.1, 0.9])
        click.echo(f"{size:>5}  {errors:.1%} ({low:.0%}-{high:.0%})  {balanced:.1%}  {area:.3f}")


def _draws(
    clips: list[SummarisedClip],
) -> Iterator[tuple[list[SummarisedClip], list[SummarisedClip]]]:
    """Those in which the smallest training set and the test set each hold both classes twice."""
    rng, patients = np.random.default_rng(0), sorted({clip.source.patient for clip in clips})
    for _ in range(5000):
        order = list(rng.permutation(patients))
        dealt = sorted(clips, key=lambda clip: order.index(clip.source.patient))[: max(SIZES)]
        train = [dealt[index] for index in rng.permutation(len(dealt))]
        used = {clip.source.patient for clip in train}
        test = [clip for clip in clips if clip.source.patient not in used]
        if all(
            sum(clip.source.label is label for clip in part) >= 2
            for part in (train[: min(SIZES)], test)
            for label in (False, True)
        ):
            yield train, test


def _measures(trunk: Trunk, clips: Sequence[SummarisedClip], head: SiteHead) -> list[float]:
    truth = np.array([clip.source.label for clip in clips])
    right = np.array([is_flagged(trunk, clip, head) for clip in clips]) == truth
    traces = (clip.trace(trunk.finding, head) for clip in clips)
    scores = [clip_score(trunk.finding, trace, trunk.point.tau) or 0 for trace in traces]
    return [1 - right.mean(), (right[truth].mean() + right[~truth].mean()) / 2, auc(truth, scores)]


@main.command()
@START
def sliding(start: Path | None) -> None:
    """Learn sliding from 40 simulated patients, each with one clip, and time the whole of it."""
    rng, clips = np.random.default_rng(0), []
    with TemporaryDirectory() as scratch:
        for seed in range(40):
            scene = Scene(
                sliding=bool(seed % 2),
                probe=list(BeamKind)[seed % 3],
                b_lines=int(rng.choice([0, 0, 2, 4])),
                gain_db=rng.uniform(-6, 6),
                chest_wall_cm=rng.uniform(1.5, 3),
                lung_pulse=bool(rng.random() < 0.3),
                fps=float(rng.choice([15, 20, 30])),
                start_s=rng.uniform(0, 3),
            )
            path, name = Path(scratch, f"{seed}.mp4"), str(seed)
            write_video((frame.pixels for frame in simulate(scene, seed).frames()), scene.fps, path)
            clips.append(
                LabelledClip(file=name, path=path, sha256=name, patient=name, label=scene.sliding)
            )
        began, began_cpu = time.perf_counter(), time.process_time()
        out = Path(scratch, "model")
        _show(train_head(_chest(start), Finding.SLIDING, clips, out, name="sliding"))
    click.echo(
        f"{time.perf_counter() - began:.0f} s, {time.process_time() - began_cpu:.0f} s of CPU"
    )


def _show(adapted: Adapted) -> None:
    for figure in adapted.bundle.card.figures:
        click.echo(f"{figure.measure}: {figure.value} ({figure.low}-{figure.high}), n = {figure.n}")


def _chest(folder: Path | None) -> Bundle:
    return Bundle.open(folder) if folder else shipped_chest()


if __name__ == "__main__":
    main()
