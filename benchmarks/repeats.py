"""How close the count of distinct frames stays to the truth, through a recorder.

    python -m benchmarks.repeats CLIP...

Give clips that have no repeats of their own. The first 75 frames of each are taken as a scanner's,
and recorded again by x264 at its default quality, with its `veryfast` and `medium` presets in turn.
"""

import tempfile
from itertools import cycle
from pathlib import Path

import click
import numpy as np

from tests.media.making import read, write_clip

_FRAMES = 75
_RATES = ((20, 60), (25, 60), (30, 60), (25, 30), (25, 25), (60, 60))  # scanner, recorder


@click.command(help=__doc__)
@click.argument("clips", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--crf", default=23, show_default=True)
def main(clips: tuple[Path, ...], crf: int) -> None:
    scans = [[frame.pixels for frame in read(clip)[1][:_FRAMES]] for clip in clips]
    click.echo("scanner  recorder  within 10%  lowest  highest")
    with tempfile.TemporaryDirectory() as folder:
        for drawn, recorded in _RATES:
            errors = []
            for scan, preset in zip(scans, cycle(["veryfast", "medium"])):
                shown = [scan[i * drawn // recorded] for i in range(len(scan) * recorded // drawn)]
                options = {"crf": str(crf), "preset": preset}
                path = write_clip(Path(folder, "a.mp4"), shown, fps=recorded, options=options)
                errors.append(sum(not frame.repeat for frame in read(path)[1]) / len(scan) - 1)
            close = f"{np.count_nonzero(np.abs(errors) <= 0.1)} of {len(errors)}"
            click.echo(
                f"{drawn:>7}{recorded:>10}{close:>12}{min(errors):>+8.0%}{max(errors):>+9.0%}"
            )


if __name__ == "__main__":
    main()
