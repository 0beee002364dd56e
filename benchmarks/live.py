"""Live mode's pace, delay and memory: `python -m benchmarks.live [--seconds 600]`.

A simulated 1280×720 capture card sends uncompressed frames to the stream that the Live page runs,
with every shipped model. A frame's delay runs from its arrival to the first finished overlay
(scored, drawn, encoded for the browser) that shows it or a later frame. The first two seconds,
in which the beam is found, are left out of the delays but not out of the dropped frames.
"""

import time
from fractions import Fraction

import av
import click
import cv2
import numpy as np
import psutil

from lungline.core.inference.models import shipped_models
from lungline.core.live.display import Settings
from lungline.core.live.inbox import Ending
from lungline.core.live.recorder import MAX_SECONDS
from lungline.core.live.source import VideoSource
from lungline.core.live.stream import LiveStream
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene
from lungline.pages.components.live.messages import encode

WIDTH, HEIGHT = 1280, 720
SETTLING_S = 2


class SimulatedCard(VideoSource):
    def __init__(self, fps: int, seconds: float) -> None:
        super().__init__()
        self.fps = fps
        self.sent_at = np.zeros(round(fps * seconds))
        # B-lines and a consolidation together: the most that there is to detect and draw.
        scene = Scene(fps=30, in_view=1, consolidation_cm=2)
        self._planes = [_on_screen(frame.pixels) for frame in simulate(scene).frames()]

    def run(self) -> None:
        started = time.monotonic()
        for number in range(len(self.sent_at)):
            frame = av.VideoFrame.from_ndarray(self._planes[number % len(self._planes)], "yuv420p")
            frame.pts, frame.time_base = number, Fraction(1, self.fps)
            if self.inbox.closed.wait(max(0, started + number / self.fps - time.monotonic())):
                return
            self.sent_at[number] = time.monotonic()
            self.receive(frame)
        self.inbox.close(Ending("Done."))


def _on_screen(pixels: np.ndarray) -> np.ndarray:
    width = round(pixels.shape[1] * HEIGHT / pixels.shape[0])
    screen = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    screen[:, (WIDTH - width) // 2 :][:, :width] = cv2.resize(pixels, (width, HEIGHT))
    return cv2.cvtColor(screen, cv2.COLOR_RGB2YUV_I420)


def measure(fps: int, seconds: float) -> None:
    models, card, process = shipped_models(), SimulatedCard(fps, seconds), psutil.Process()
    stream = LiveStream(
        card, models, Settings({f: models.default_point(f) for f in models.versions})
    )
    shown_at = np.full(len(card.sent_at), np.inf)
    memory_mb: dict[int, float] = {}

    def show() -> None:
        encode(stream)
        if display := stream.display:
            number = display.index + display.dropped
            shown_at[number] = min(shown_at[number], time.monotonic())
            if number // fps not in memory_mb:
                memory_mb[number // fps] = process.memory_info().rss / 1e6

    stream.start(show)
    stream.join()
    if stream.display is None or stream.ending is None or stream.ending.failed:
        raise click.ClickException(f"The stream failed: {stream.ending}")

    first_shown_at = np.minimum.accumulate(shown_at[::-1])[::-1]
    delays_ms = 1000 * (first_shown_at - card.sent_at)[SETTLING_S * fps :]
    median, p95 = np.percentile(delays_ms, [50, 95])
    first, *_, last = (np.percentile(part, 95) for part in np.array_split(delays_ms, 3))
    print(f"{fps} fps at {WIDTH}×{HEIGHT} for {seconds:g} s, {len(models.bundles)} models")
    print(f"  {stream.display.scored} frames scored, {stream.display.dropped} dropped")
    print(f"  delay: median {median:.1f} ms, p95 {p95:.1f} ms, worst {delays_ms.max():.0f} ms")
    print(f"  delay p95: {first:.1f} ms in the first third, {last:.1f} ms in the last")
    # Memory rises by design until the recorder is full.
    if full := [mb for second, mb in memory_mb.items() if second > MAX_SECONDS + SETTLING_S]:
        print(f"  memory: {full[0]:.0f} MB once the recorder is full, {full[-1]:.0f} MB at the end")


@click.command()
@click.option("--seconds", type=click.FloatRange(min=3), default=600, show_default=True)
@click.option("--overload-fps", default=600, show_default=True, help="More than can be scored.")
def main(seconds: float, overload_fps: int) -> None:
    measure(30, seconds)
    measure(overload_fps, min(seconds, 15))


if __name__ == "__main__":
    main()
