"""Changes to a clip that must not change its beam or its call."""

import io
import zlib
from collections.abc import Callable
from functools import partial

import av
import cv2
import numpy as np

from lungline.core.media.frame import fit_picture
from lungline.core.simulation.screen import ScannerScreen

Pictures = list[np.ndarray]


def tone(pictures: Pictures, gain: float = 1.0, gamma: float = 1.0) -> Pictures:
    levels = np.clip(255 * gain * (np.arange(256) / 255) ** gamma, 0, 255).round().astype(np.uint8)
    return [cv2.LUT(picture, levels) for picture in pictures]


def flip(pictures: Pictures) -> Pictures:
    return [cv2.flip(picture, 1) for picture in pictures]


def rescale(pictures: Pictures, factor: float) -> Pictures:
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return [
        fit_picture(cv2.resize(picture, None, fx=factor, fy=factor, interpolation=method))
        for picture in pictures
    ]


def recompress(pictures: Pictures, crf: int = 30) -> Pictures:
    height, width = (side // 2 * 2 for side in pictures[0].shape[:2])
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", 25, {"crf": str(crf), "preset": "veryfast"})
        stream.width, stream.height = width, height
        for picture in pictures:
            even = np.ascontiguousarray(picture[:height, :width])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))
        container.mux(stream.encode())
    with av.open(io.BytesIO(buffer.getvalue()), "r") as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def tint(pictures: Pictures) -> Pictures:
    return [cv2.transform(picture, np.diag([1.1, 0.92, 0.68])) for picture in pictures]


def lift_black(pictures: Pictures) -> Pictures:
    """Video levels read as full range, as many capture cards deliver them."""
    return [cv2.convertScaleAbs(picture, alpha=219 / 255, beta=16) for picture in pictures]


def screen_for(pictures: Pictures) -> ScannerScreen:
    """Each clip gets a screen of its own, and always the same one."""
    height, width = pictures[0].shape[:2]
    return ScannerScreen((width, height), seed=zlib.crc32(pictures[0].tobytes()))


def add_screen(pictures: Pictures) -> Pictures:
    screen = screen_for(pictures)
    return [fit_picture(screen.around(picture, n / 25)) for n, picture in enumerate(pictures)]


ALTERATIONS: dict[str, Callable[[Pictures], Pictures]] = {
    "gain -30%": partial(tone, gain=0.7),
    "gain +30%": partial(tone, gain=1.3),
    "gamma -30%": partial(tone, gamma=0.7),
    "gamma +30%": partial(tone, gamma=1.3),
    "flip": flip,
    "scale 0.5x": partial(rescale, factor=0.5),
    "scale 3x": partial(rescale, factor=3),
    "recompress": recompress,
    "tint": tint,
    "grey backdrop": lift_black,
    "screen": add_screen,
}
