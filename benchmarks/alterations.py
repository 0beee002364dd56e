"""Changes to a clip that must not change its beam or its call."""

import io
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import av
import cv2
import numpy as np

from lungline.core.media.frame import fit_picture
from lungline.core.simulation.camera import Camera, add_light, draw_glare
from lungline.core.simulation.not_ultrasound import draw_photo
from lungline.core.simulation.screen import ScannerScreen

Pictures = list[np.ndarray]


class Altered(NamedTuple):
    """`matrix` (3×3) takes a point of the first picture to its new place."""

    pictures: Pictures
    matrix: np.ndarray = np.eye(3)


def tone(pictures: Pictures, gain: float = 1.0, gamma: float = 1.0) -> Altered:
    levels = np.clip(255 * gain * (np.arange(256) / 255) ** gamma, 0, 255).round().astype(np.uint8)
    return Altered([cv2.LUT(picture, levels) for picture in pictures])


def flip(pictures: Pictures, axis: int = 0) -> Altered:
    matrix = np.eye(3)
    matrix[axis, [axis, 2]] = -1, pictures[0].shape[1 - axis]
    return Altered([cv2.flip(picture, 1 - axis) for picture in pictures], matrix)


def sideways(pictures: Pictures) -> Altered:
    matrix = np.array([[0, 1, 0], [-1, 0, pictures[0].shape[1]], [0, 0, 1]])
    return Altered([cv2.rotate(p, cv2.ROTATE_90_COUNTERCLOCKWISE) for p in pictures], matrix)


def rescale(pictures: Pictures, factor: float) -> Altered:
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    scaled = [cv2.resize(p, None, fx=factor, fy=factor, interpolation=method) for p in pictures]
    return _fitted(scaled, np.diag([factor, factor, 1]))


def recompress(pictures: Pictures, crf: int = 30) -> Altered:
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
        return Altered([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def tint(pictures: Pictures) -> Altered:
    return Altered([cv2.transform(picture, np.diag([1.1, 0.92, 0.68])) for picture in pictures])


def lift_black(pictures: Pictures) -> Altered:
    """Video levels read as full range, as many capture cards deliver them."""
    return Altered([cv2.convertScaleAbs(p, alpha=219 / 255, beta=16) for p in pictures])


def add_screen(pictures: Pictures) -> Altered:
    screen = ScannerScreen(_size(pictures), seed=_seed(pictures))
    shown = [screen.around(picture, n / 25) for n, picture in enumerate(pictures)]
    return _fitted(shown, _shift(*screen.origin))


def add_glare(pictures: Pictures) -> Altered:
    shown, matrix = add_screen(pictures)
    glare = draw_glare(_size(shown), np.random.default_rng(_seed(pictures)))
    return Altered([add_light(picture, glare) for picture in shown], matrix)


def film(pictures: Pictures, shake: float = 0.6, **aim: float) -> Altered:
    """A screen in a room, through a phone: bezel, glare, tint, blur, noise, keystone and roll."""
    shown, matrix = add_screen(pictures)
    rng = np.random.default_rng(_seed(pictures))
    camera = Camera(_size(shown), draw_photo((640, 480), rng), rng, fill=(0.7, 0.95), **aim)
    filmed = []
    for picture in shown:
        filmed.append(camera.film(picture))
        camera.shake(shake)
    return Altered(filmed, camera.matrix @ matrix)


def pair(pictures: Pictures, *, frozen: bool, axis: int = 0) -> Altered:
    """The clip after another pane: itself, played backwards or frozen."""
    others = pictures[:1] * len(pictures) if frozen else pictures[::-1]
    both = [np.concatenate(panes, 1 - axis) for panes in zip(others, pictures, strict=True)]
    return _fitted(both, _shift(*np.multiply(_size(pictures), np.eye(2)[axis])))


def _size(pictures: Pictures) -> tuple[int, int]:
    return pictures[0].shape[1], pictures[0].shape[0]


def _seed(pictures: Pictures) -> int:
    """Each clip gets a screen and a camera of its own, and always the same ones."""
    return zlib.crc32(pictures[0].tobytes())


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _fitted(pictures: Pictures, matrix: np.ndarray) -> Altered:
    """At the working size, as a reader would deliver them."""
    fitted = [fit_picture(picture) for picture in pictures]
    return Altered(fitted, np.diag([*np.divide(_size(fitted), _size(pictures)), 1]) @ matrix)


ALTERATIONS: dict[str, Callable[[Pictures], Altered]] = {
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
    "glare": add_glare,
    "webcam": partial(film, shake=0, keystone=0.04, roll_deg=1),
    "phone": film,
    "upside down": partial(flip, axis=1),
    "sideways": sideways,
    "frozen pane": partial(pair, frozen=True),
    "two live panes": partial(pair, frozen=False, axis=1),
}
