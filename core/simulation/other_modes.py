"""What a scanner shows when it is not imaging in B-mode: air, M-mode and colour Doppler."""

import cv2
import numpy as np

from lungline.core.media.beam import Beam, Size

from .echoes import bell
from .texture import centres, smooth_noise


def random_beam(size: Size, rng: np.random.Generator) -> Beam:
    """A convex, sector or linear beam of a usual shape, sometimes cropped by the picture."""
    width, height = size
    top, bottom = rng.uniform(0, 0.08) * height, rng.uniform(0.88, 1) * height
    kind = rng.random()
    if kind < 0.25:
        half = rng.uniform(0.25, 0.5) * width
        return Beam.rectangle(size, (width / 2 - half, top, width / 2 + half, bottom))
    near = (bottom - top) * (rng.uniform(0, 0.08) if kind < 0.5 else rng.uniform(0.25, 0.8))
    angle = rng.uniform(0.55, 0.8) if kind < 0.5 else rng.uniform(0.45, 0.62)
    apex_y = top - near * rng.uniform(np.cos(angle), 1)
    return Beam.fan(
        size, apex=(width / 2, apex_y), half_angle_rad=angle, near=near, far=bottom - apex_y
    )


def on_picture(image: np.ndarray, beam: Beam) -> np.ndarray:
    """An image in beam coordinates, 0 to 1, as an RGB picture."""
    return cv2.cvtColor(beam.project(cv2.convertScaleAbs(image, alpha=255)), cv2.COLOR_GRAY2RGB)


def draw_air(size: int, rng: np.random.Generator) -> np.ndarray:
    """A probe in air, in beam coordinates: the lens rings, level from side to side, then noise."""
    shape, v = (size, size), centres(size)[:, None]
    pitch, reach = np.exp(rng.uniform(-4.2, -2.7)), np.exp(rng.uniform(-3.6, -1.7))
    phase = (v / pitch + rng.random()) % 1 - 0.5
    rings = rng.uniform(0, 0.4) + bell(phase, rng.uniform(0.12, 0.35))
    rings *= np.exp(rng.uniform(0, 0.3) * smooth_noise((size, 1), (size // 3, 1), rng))
    rings = rings * np.exp(-v / reach + rng.uniform(0, 0.12) * smooth_noise(shape, (3, 9), rng))
    hiss = rng.choice([0, 0.04, 0.15]) * rng.random() * v ** rng.uniform(0, 3)
    grain = np.abs(1 + 0.5 * smooth_noise(shape, (size, size // 2), rng))
    echo = rings / rings.max() * rng.uniform(0.4, 1.3) * grain ** rng.uniform(0, 0.4)
    return np.clip(echo + hiss * grain, 0, 1).astype(np.float32)


def draw_m_mode(frames: np.ndarray, size: Size, rng: np.random.Generator) -> np.ndarray:
    """An RGB sweep of one beam line through `frames` (n, rows, columns; bytes, beam coordinates).

    It fills the picture, or lies beneath or beside a small B-mode image.
    """
    width, height = size
    picture = np.zeros((height, width, 3), np.uint8)
    layout = rng.choice(["alone", "beneath", "beside"], p=(0.45, 0.4, 0.15))
    top = int(height * rng.uniform(0.3, 0.5)) if layout == "beneath" else 0
    left = int(width * rng.uniform(0.3, 0.45)) if layout == "beside" else 0
    if top or left:
        guide = random_beam((left, left) if left else (int(1.2 * top), top), rng)
        x, y = (0, (height - left) // 2) if left else ((width - guide.size[0]) // 2, 0)
        small = on_picture(frames[0] / np.float32(255), guide)
        picture[max(y, 0) : y + len(small), x : x + guide.size[0]] = small[: height - max(y, 0)]
    gap = int(rng.integers(0, 12))
    strip = picture[top + gap : height - gap, left + gap : width - gap]
    strip[:] = _sweep(frames, (strip.shape[1], strip.shape[0]), rng)[..., None]
    if rng.random() < 0.3:  # the gap where the sweep writes
        at = rng.integers(strip.shape[1])
        strip[:, at : at + rng.integers(2, 12)] = 0
    return picture


def _sweep(frames: np.ndarray, size: Size, rng: np.random.Generator) -> np.ndarray:
    width, height = size
    count = int(rng.integers(1, len(frames) + 1)) if rng.random() < 0.5 else len(frames)
    lit = frames[0].mean(axis=0) ** 2 + 1e-3
    line = frames[:count, :, rng.choice(len(lit), p=lit / lit.sum())].T
    line = np.hstack([line, line[:, ::-1]] * 3)[:, : count * rng.integers(1, 4)]
    sweep = cv2.resize(line.astype(np.float32), size)
    v, time = centres(height)[:, None], centres(width) * rng.uniform(1, 7)
    beneath = np.clip((v - rng.uniform(0.1, 0.4)) / 0.03, 0, 1)
    if rng.random() < 0.3:  # walls that beat or breathe
        swing = (
            rng.uniform(0.005, 0.05) * beneath * np.sin(rng.uniform(2, 9) * v + rng.uniform(0, 6))
        )
        rows = (v + swing * np.sin(2 * np.pi * time)) * height
        columns = np.broadcast_to(np.arange(width), rows.shape)
        sweep = cv2.remap(sweep, columns.astype(np.float32), rows.astype(np.float32), 1, None, 1)
    sweep *= np.exp(rng.uniform(0, 0.2) * smooth_noise((height, 1), (height // 3, 1), rng))
    sand = smooth_noise((height, width), (height // 2, width // int(rng.integers(2, 8))), rng)
    return cv2.convertScaleAbs(sweep * (1 + rng.uniform(0, 0.25) * beneath * sand))


def add_doppler(pixels: np.ndarray, beam: Beam, rng: np.random.Generator) -> np.ndarray:
    """A colour box with red and blue flow in it, laid over an RGB picture."""
    shape = (96, 96)
    left, top = rng.integers(10, 40, 2)
    box = np.zeros(shape, bool)
    box[top : top + rng.integers(25, 50), left : left + rng.integers(25, 50)] = True
    cells = int(rng.integers(7, 18))
    flow = smooth_noise(shape, (cells, cells), rng) * box
    speed = np.abs(flow) - np.quantile(np.abs(flow[box]), rng.uniform(0.5, 0.9))
    fast = 255 * np.clip(speed, 0, 0.9)
    towards, away = (200 + fast / 5, 20 + fast, 0 * fast), (0 * fast, 40 + fast, 200 + fast / 5)
    colours = np.where(flow > 0, towards, away).transpose(1, 2, 0).astype(np.uint8)
    shown = beam.project(speed.astype(np.float32)) > 0
    return np.where(shown[..., None], beam.project(np.ascontiguousarray(colours)), pixels)
