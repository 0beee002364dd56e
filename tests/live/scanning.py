"""Made-up sessions at the bedside, and streams that play them faster than real time."""

from itertools import cycle, islice

import cv2
import numpy as np

from lungline.core.live.inbox import Arrival, Ending, Inbox
from lungline.core.live.source import Source
from lungline.core.media.beam_tracker import BeamTracker
from lungline.core.media.clip import open_clip
from lungline.core.media.frame import Frame
from lungline.core.simulation.camera import Camera
from lungline.core.simulation.other_modes import draw_air, on_picture

FPS, SIZE = 15, (320, 320)
ZONE_S, LIFT_S = 4.6, 1.0
EIGHT = ["44_L1", "24_L1", "44_R1", "24_R1", "44_L2", "24_L2", "44_R2", "24_R2"]


def queued(pictures, fps=20):
    source = Source()
    source.inbox = Inbox(max_wait_s=np.inf)
    for number, pixels in enumerate(pictures):
        source.inbox.put(Arrival(pixels.view, number / fps))
    source.inbox.close(Ending("Done."))
    return source


def run(stream, on_change=lambda: None):
    stream.start(on_change)
    stream.join()
    return stream


def real_zone(public_data, name, seconds=ZONE_S):
    """A real clip at `FPS`, played forwards and backwards for as long as is asked."""
    with open_clip(public_data / "blues" / f"patient_{name}.mp4") as clip:
        shown = {int(frame.time_s * FPS): frame.pixels for frame in clip.frames()}
    pictures = [cv2.resize(pixels, SIZE, interpolation=cv2.INTER_AREA) for pixels in shown.values()]
    return list(islice(cycle(pictures + pictures[-2:0:-1]), round(seconds * FPS)))


def lift(zone, seconds=LIFT_S, fps=FPS):
    """The same scanner's picture with the probe in the air."""
    frames = [Frame(number, number / fps, pixels) for number, pixels in enumerate(zone[:4])]
    beam, rng = next(BeamTracker().track(frames))[1], np.random.default_rng(1)
    air = on_picture(draw_air(96, rng), beam)
    return [air] * round(seconds * fps)


def with_lifts(zones, lift_s=LIFT_S):
    return [pixels for zone in zones for pixels in [*zone, *lift(zone, lift_s)]]


def filming(seed=3):
    """Turns a screen's picture into that of a hand-held webcam aimed at it."""
    camera = Camera(SIZE, np.full((400, 480, 3), 90, np.uint8), np.random.default_rng(seed))

    def film(pixels):
        camera.shake(0.15)
        return camera.film(pixels)

    return film


def likest(path, zones):
    """The zone whose pictures a saved clip shows."""

    def outline(pictures):
        return cv2.resize(np.mean(pictures, axis=(0, 3)), (64, 64), interpolation=cv2.INTER_AREA)

    with open_clip(path) as clip:
        saved = outline([frame.pixels for frame in clip.frames()])
    return int(np.argmin([np.abs(saved - outline(zone[::4])).mean() for zone in zones]))
