"""Live mode's pace, delay and memory: `python -m benchmarks.live [--seconds 600]`.

A simulated 1280×720 capture card sends uncompressed frames to the stream that the Live page runs,
with every shipped model. A frame's delay runs from its arrival to the first finished overlay
(scored, drawn, encoded for the browser) that shows it or a later frame. The first two seconds,
in which the beam is found, are left out of the delays but not out of the dropped frames.

Then Chromium's fake camera plays the same pictures, each with its number in a bar code, to the Live
page. That delay runs from when Chromium captured a frame to the animation frame that shows it, with
its overlay. It covers WebRTC, the server and the page, but not a camera's or monitor's own lag.
"""

import tempfile
import time
from fractions import Fraction
from pathlib import Path
from shutil import which

import av
import click
import cv2
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from lungline.core.inference.models import shipped_models
from lungline.core.live.display import Settings
from lungline.core.live.findings import RECENT_S
from lungline.core.live.inbox import Ending
from lungline.core.live.source import VideoSource
from lungline.core.live.stream import LiveStream
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene
from lungline.pages.components.live.messages import encode
from tests.browser.bedside import camera_flags, new_page, press, score_more, settle
from tests.browser.server import CHROMIUM_FLAGS, App

WIDTH, HEIGHT = 1280, 720
SETTLING_S = 2
CODE_BITS, CODE_CELL = 8, 32
# Reads the bar code both in the camera's own picture and on the page.
_WATCH = """async ([bits, cell, width, seconds]) => {
  const pen = new OffscreenCanvas(bits, 1).getContext("2d", { willReadFrequently: true });
  const numberIn = (image, side) => {
    pen.drawImage(image, 0, side / 4, bits * side, side / 2, 0, 0, bits, 1);
    const { data } = pen.getImageData(0, 0, bits, 1);
    return [...Array(bits).keys()].reduce((sum, bit) => sum + ((data[4 * bit] > 127) << bit), 0);
  };
  const video = Object.assign(document.createElement("video"), { muted: true });
  video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width } });
  await video.play();
  const capturedAt = new Map(), delays = [], canvas = document.querySelector(".live-picture");
  video.requestVideoFrameCallback(function captured(_, { captureTime }) {
    capturedAt.set(numberIn(video, (cell * video.videoWidth) / width), captureTime);
    video.requestVideoFrameCallback(captured);
  });
  for (const end = performance.now() + 1000 * seconds; performance.now() < end; ) {
    await new Promise(requestAnimationFrame);
    const number = numberIn(canvas, (cell * canvas.width) / width);
    // The film loops, so a frame that the page skipped would otherwise count on its next pass.
    const delay = performance.now() - capturedAt.get(number);
    if (delay < 2500) delays.push(delay);
    capturedAt.delete(number);
  }
  return delays;
}"""


class SimulatedCard(VideoSource):
    def __init__(self, fps: int, seconds: float) -> None:
        super().__init__()
        self.fps = fps
        self.sent_at = np.zeros(round(fps * seconds))
        self._planes = _busiest_film()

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


def _busiest_film() -> list[np.ndarray]:
    """B-lines and a consolidation together: the most that there is to detect and draw."""
    scene = Scene(fps=30, in_view=1, consolidation_cm=2)
    return [_on_screen(frame.pixels) for frame in simulate(scene).frames()]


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
    print(f"{fps} fps at {WIDTH}×{HEIGHT} for {seconds:g} s, {len(models.findings)} findings")
    print(f"  {stream.display.scored} frames scored, {stream.display.dropped} dropped")
    print(f"  delay: median {median:.1f} ms, p95 {p95:.1f} ms, worst {delays_ms.max():.0f} ms")
    print(f"  delay p95: {first:.1f} ms in the first third, {last:.1f} ms in the last")
    # Memory rises by design until the recording is full.
    if full := [mb for second, mb in memory_mb.items() if second > RECENT_S + SETTLING_S]:
        print(f"  memory: {full[0]:.0f} MB with a full recording, {full[-1]:.0f} MB at the end")


def measure_to_screen(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        film, app = Path(folder) / "camera.y4m", App(Path(folder) / "home")
        with film.open("wb") as file:
            file.write(b"YUV4MPEG2 W%d H%d F30:1 Ip A1:1 C420jpeg\n" % (WIDTH, HEIGHT))
            for number, planes in enumerate(_busiest_film()):
                code = 16 + 219 * (number >> np.arange(CODE_BITS) & 1)
                planes[:CODE_CELL, : CODE_BITS * CODE_CELL] = code.repeat(CODE_CELL)
                file.write(b"FRAME\n" + planes.tobytes())
        try:
            flags = [*CHROMIUM_FLAGS, *camera_flags(film)]
            page = new_page(
                playwright.chromium.launch(executable_path=which("chromium"), args=flags)
            )
            page.goto(f"{app.url}/live")
            settle(page)
            press(page, "Start")
            score_more(page, 30 * SETTLING_S)
            delays_ms = page.evaluate(_WATCH, [CODE_BITS, CODE_CELL, WIDTH, seconds])
            pace = page.locator(".live-pace").inner_text()
        finally:
            app.stop()
    if not delays_ms:
        raise click.ClickException(f"No frame reached the screen within 2.5 s: {pace}")
    median, p95 = np.percentile(delays_ms, [50, 95])
    print(f"Chromium's camera at {WIDTH}×{HEIGHT} for {seconds:g} s: {pace}")
    print(f"  camera to screen: median {median:.0f} ms, p95 {p95:.0f} ms, {len(delays_ms)} frames")


@click.command()
@click.option("--seconds", type=click.FloatRange(min=3), default=600, show_default=True)
@click.option("--overload-fps", default=600, show_default=True, help="More than can be scored.")
def main(seconds: float, overload_fps: int) -> None:
    measure(30, seconds)
    measure(overload_fps, min(seconds, 15))
    measure_to_screen(min(seconds, 30))


if __name__ == "__main__":
    main()
