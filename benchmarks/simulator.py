"""From a moved control to a new clip and its result: `python -m benchmarks.simulator`.

It times what the Learn page does for each change: draw the clip, run every shipped model on it,
and encode the video for the browser.
"""

import time
from collections import defaultdict

import click
import numpy as np

from lungline.core.inference.analyser import analyse_frames
from lungline.core.inference.models import shipped_models
from lungline.core.media.preview import make_preview
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene

SCENES = {
    "default": Scene(),
    "white lung and a consolidation": Scene(
        b_lines=8, b_line_width_mm=6, in_view=1, consolidation_cm=3
    ),
}


def time_stages(scene: Scene, seed: int) -> dict[str, float]:
    start = time.perf_counter()
    clip = simulate(scene, seed)
    frames = list(clip.frames())
    drawn = time.perf_counter()
    analyse_frames(frames, shipped_models(), beam=clip.beam, fps=clip.fps)
    analysed = time.perf_counter()
    make_preview(frames, clip.fps, len(frames))
    end = time.perf_counter()
    return {
        "draw": drawn - start,
        "models": analysed - drawn,
        "video": end - analysed,
        "total": end - start,
    }


@click.command()
@click.option("--repeats", default=7, type=click.IntRange(1))
def main(repeats: int) -> None:
    time_stages(Scene(), seed=repeats)  # Loads the models.
    for name, scene in SCENES.items():
        seconds = defaultdict(list)
        for seed in range(repeats):
            for stage, taken in time_stages(scene, seed).items():
                seconds[stage].append(taken)
        medians = ", ".join(f"{stage} {np.median(times):.2f} s" for stage, times in seconds.items())
        click.echo(f"{name} (3 s at 20 fps): {medians}")


if __name__ == "__main__":
    main()
