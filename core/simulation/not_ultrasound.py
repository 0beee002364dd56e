"""RGB pictures that a camera or a screen capture may deliver in place of a scan."""

import string

import cv2
import numpy as np

from lungline.core.media.beam import Size

from .texture import smooth_noise


def draw_noise(size: Size, rng: np.random.Generator) -> np.ndarray:
    """Static of any grain and contrast, grey or coloured."""
    grain = rng.choice([1, 1, 1, rng.uniform(1, 6), rng.uniform(6, 40)])
    cells = (int(size[1] / grain), int(size[0] / grain), rng.choice([1, 1, 3]))
    field = rng.standard_normal(cells, np.float32)
    field = field * rng.uniform(8, 90) + rng.uniform(10, 170)
    method = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
    return _rgb(cv2.resize(field, size, interpolation=method))


def draw_desktop(size: Size, rng: np.random.Generator) -> np.ndarray:
    """Windows, menus and slides of text, in a light or a dark theme."""
    width, height = size
    dark = rng.random() < 0.5
    picture = np.empty((height, width, 3), np.uint8)
    picture[:] = draw_photo(size, rng) if rng.random() < 0.2 else _shade(rng, dark)
    for _ in range(rng.integers(1, 6)):
        x, y = (rng.uniform(-0.2, 0.6, 2) * size).clip(0).astype(int)
        window = picture[y : y + rng.integers(40, height), x : x + rng.integers(60, width)]
        dark ^= rng.random() < 0.25
        if rng.random() < 0.8:
            window[:] = _shade(rng, dark)
            window[: rng.integers(0, 24)] = _colour(rng)
        _fill_window(window, _shade(rng, not dark), rng)
    if rng.random() < 0.5:
        picture[-rng.integers(8, 30) :] = _colour(rng)
    return picture


def draw_test_card(size: Size, rng: np.random.Generator) -> np.ndarray:
    """What a capture card shows with no signal: a plain field or bars, with patches and words."""
    width, height = size
    bars = [_colour(rng) for _ in range(rng.choice([1, 1, 1, 7, 8]))]
    if rng.random() < 0.3:
        bars = [_shade(rng, dark=True)]
    picture = cv2.resize(np.array([bars], np.uint8), size, interpolation=cv2.INTER_NEAREST)
    for _ in range(rng.integers(1, 6)):
        extent = (np.exp(rng.uniform(-3, -0.3, 2)) * size).astype(int) + 2
        x, y = (rng.uniform(-0.3, 1.3, 2).clip(0, 1) * (size - extent)).astype(int)
        corners = np.array([_colour(rng), _colour(rng)], np.uint8)[rng.integers(2, size=(2, 2))]
        picture[y : y + extent[1], x : x + extent[0]] = cv2.resize(corners, extent.tolist())
    if rng.random() < 0.5:
        at = int(width * rng.uniform(0.05, 0.4)), int(height * rng.uniform(0.1, 0.9))
        scale = rng.uniform(0.3, 1.2) * width / 320
        cv2.putText(picture, "NO SIGNAL", at, 0, scale, _colour(rng), 2, cv2.LINE_AA)
    return picture


def draw_photo(size: Size, rng: np.random.Generator) -> np.ndarray:
    """Overlapping objects of all sizes under uneven light, which is what photographs amount to."""
    width, height = size
    picture = np.empty((height, width, 3), np.uint8)
    picture[:] = _colour(rng)
    count = int(np.exp(rng.uniform(0.5, 5.5)))
    for radius in np.sort(height * np.exp(rng.uniform(-4, -0.6, count)))[::-1]:
        x, y = rng.uniform(0, size).astype(int).tolist()
        axes = (radius * np.exp(rng.normal(0, 0.6, 2))).astype(int).tolist()
        if rng.random() < 0.5:
            cv2.ellipse(picture, (x, y), axes, rng.uniform(0, 180), 0, 360, _colour(rng), -1)
        else:
            box = cv2.boxPoints(((x, y), [2 * a for a in axes], rng.normal(0, 20)))
            cv2.fillConvexPoly(picture, box.astype(np.int32), _colour(rng))
    return _photographed(picture, rng)


def draw_face(size: Size, rng: np.random.Generator) -> np.ndarray:
    """Head and shoulders before a room, as a webcam sees them."""
    picture = draw_photo(size, rng)
    if rng.random() < 0.5:
        picture[:] = _colour(rng)
    x, y = rng.normal((0.5, 0.45), 0.07) * size
    unit = size[1] * rng.uniform(0.14, 0.42)
    skin = np.array([235, 185, 155]) * rng.uniform(0.35, 1.05)

    def oval(across: float, down: float, wide: float, high: float, colour: object) -> None:
        centre = round(x + across * unit), round(y + down * unit)
        axes = round(wide * unit), round(high * unit)
        cv2.ellipse(picture, centre, axes, 0, 0, 360, np.asarray(colour).tolist(), -1)

    oval(0, 2.1, 1.8, 1.1, _colour(rng))
    oval(0, -0.15, 0.88, rng.uniform(0.9, 1.3), skin * rng.uniform(0.05, 0.6))
    oval(0, 0.9, 0.35, 0.5, 0.8 * skin)
    oval(0, 0.05, 0.74, 0.95, skin)
    for side in (-0.32, 0.32):
        oval(side, -0.13, 0.2, 0.12, 0.7 * skin)
        oval(side, -0.12, 0.08, 0.06, 0.2 * skin)
        oval(side, -0.3, 0.2, 0.03, 0.35 * skin)
    oval(0, 0.27, 0.14, 0.05, 0.65 * skin)
    oval(0, 0.54, 0.27, 0.06, skin * (0.7, 0.45, 0.45))
    return _photographed(picture, rng)


def _fill_window(window: np.ndarray, ink: list[int], rng: np.random.Generator) -> None:
    height, width = window.shape[:2]
    pitch = int(rng.choice([9, 12, 16, 24, 40]))
    buttons = rng.random() < 0.35
    for y in range(20 + pitch, height, pitch * (1 + buttons)):
        if buttons:
            for x in range(8, width, 5 * pitch):
                cv2.rectangle(window, (x, y - pitch), (x + 4 * pitch, y + 4), _colour(rng), -1)
        letters = rng.choice(list(string.ascii_letters + 10 * " "), rng.integers(0, 70))
        cv2.putText(window, "".join(letters), (10, y), 0, pitch / 36, ink, 1, cv2.LINE_AA)


def _photographed(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shape = picture.shape[0], picture.shape[1]
    light = sum(
        rng.uniform(0, 0.35) * cells**-0.4 * smooth_noise(shape, (cells, cells), rng)
        for cells in (2, 5, 14, 40, 100)
    )
    soft = cv2.GaussianBlur(picture, (0, 0), np.exp(rng.uniform(-0.7, 1.5)))
    return _rgb(soft * (np.exp(light) * rng.uniform(0.3, 1.1))[..., None].astype(np.float32))


def _colour(rng: np.random.Generator) -> list[int]:
    return list((rng.uniform(0, 255) + rng.normal(0, 30, 3)).clip(0, 255).astype(int).tolist())


def _shade(rng: np.random.Generator, dark: bool) -> list[int]:
    level = rng.uniform(-15, 60) if dark else rng.uniform(190, 270)
    return list((level + rng.normal(0, 5, 3)).clip(0, 255).astype(int).tolist())


def _rgb(image: np.ndarray) -> np.ndarray:
    image = image.clip(0, 255).astype(np.uint8)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
