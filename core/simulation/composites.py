"""Grey pictures of scans on made-up screens and through made-up cameras, with exact answers."""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lungline.core.media.beam import Beam, Size

from .camera import Camera, add_light, draw_glare

# An image in beam coordinates, as bytes, and the beam that it is to be drawn in.
Scan = tuple[np.ndarray, Beam]
_LETTERS = np.array(
    list(string.ascii_uppercase + string.ascii_lowercase + 2 * string.digits + "  ./")
)


@dataclass(frozen=True)
class Composite:
    """A picture, and for each scan in it a beam and the 3×3 matrix from that beam's own picture."""

    picture: np.ndarray
    scans: tuple[tuple[Beam, np.ndarray], ...] = ()
    filmed: bool = False


def any_beam(height: int, rng: np.random.Generator) -> Beam:
    """A rectangle, sector or convex fan in a picture of its own, which may crop it."""
    kind = rng.random()
    if kind < 0.3:
        return Beam.whole((round(height * np.exp(rng.uniform(-1.4, 0.6))), height))
    sector = kind < 0.5
    angle = rng.uniform(0.5, 0.82) if sector else rng.triangular(0.25, 0.56, 0.72)
    near = rng.uniform(0, 0.09) if sector else rng.triangular(0.1, 0.35, 1.1)
    # The picture may cut off the ends of the near arc, and the far corners.
    top = near * rng.choice([np.cos(angle), 1, rng.uniform(np.cos(angle), 1)])
    scale = height / (near + 1 - top)
    full, least = (2 * scale * np.sin(angle) * (near + reach) for reach in (1, 0.3))
    if near > 0.4 and rng.random() < 0.12:  # Both sides are cropped away.
        least = full = 2 * scale * near * np.sin(angle) * rng.uniform(0.9, 1.15)
    width = rng.choice([full, full, np.clip(height, least, full), rng.uniform(least, full)])
    off_centre = rng.normal(0, 0.06) * (full - width)
    return Beam.fan(
        (round(width), height),
        apex=(width / 2 + off_centre, -top * scale),
        half_angle_rad=angle,
        near=near * scale,
        far=(near + 1) * scale,
    )


def compose(
    scan: Callable[[int], Scan], rooms: Sequence[np.ndarray], rng: np.random.Generator
) -> Composite:
    """One random picture. `scan` gives a scan of a given height; `rooms` are not ultrasound."""
    room = rooms[int(rng.integers(len(rooms)))][:: rng.choice([1, 1, -1]), :: rng.choice([-1, 1])]
    count = rng.choice(3, p=(0.1, 0.73, 0.17))
    if count == 0 and rng.random() < 0.6:
        return Composite(np.ascontiguousarray(room))
    bare = count > 0 and rng.random() < 0.36
    height = int(rng.integers(110, 170) if count < 2 else rng.integers(90, 130))
    panes = [scan(height) for _ in range(max(count, 1))]
    if count == 2 and rng.random() < 0.7:
        panes[1] = panes[1][0], panes[0][1]
    size, origins = _lay_out([beam.size for _, beam in panes], bare, rng)
    screen = _draw_screen(size, bare, panes, origins, count > 0, rng)
    scans = [
        (beam, np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]]))
        for (_, beam), (x, y) in zip(panes[:count], origins, strict=False)
    ]
    filmed = rng.random() < (0.15 if bare else 0.5)
    if filmed:
        shape = np.array([(4, 3), (16, 9), (9, 16), size, size][rng.integers(5)])
        film = (shape * 1.15 * max(size / shape)).astype(int)
        film = (film * min(1, 340 / max(film))).astype(int).tolist()
        room = cv2.resize(room, film) if rng.random() < 0.75 else _plain(film, rng.uniform(0, 220))
        camera = Camera(
            size,
            room,
            rng,
            keystone=rng.uniform(0, 0.25),
            roll_deg=rng.uniform(0, 12),
            fill=(0.6, 1.0 if bare else 1.15),
        )
        screen = camera.film(screen)
        scans = [(beam, camera.matrix @ matrix) for beam, matrix in scans]
    elif rng.random() < 0.2:
        screen = add_light(screen, draw_glare(size, rng) * np.float32(rng.uniform(0.3, 1.5)))
    if rng.random() < 0.4:
        coded = cv2.imencode(".jpg", screen, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 98))))
        screen = np.asarray(cv2.imdecode(coded[1], cv2.IMREAD_GRAYSCALE))
    return Composite(screen, tuple(scans), filmed)


def _lay_out(sizes: list[Size], bare: bool, rng: np.random.Generator) -> tuple[Size, np.ndarray]:
    """The screen's size, and each pane's top left corner: side by side, or stacked."""
    origins = np.zeros((len(sizes), 2), int)
    axis = int(rng.random() < 0.3)
    origins[1:, axis] = sizes[0][axis] + rng.choice([0, int(rng.integers(25))])
    extent = (origins + sizes).max(axis=0)
    if bare:
        margins = rng.uniform(0, 0.1, 4) * (rng.random(4) < rng.choice([0, 0, 0.8]))
        if len(sizes) == 1 and rng.random() < 0.25:  # Centred in a picture of a usual shape.
            margins[::2] += max(0, rng.uniform(1, 1.6) - extent[0] / extent[1]) / 2
    else:
        margins = rng.uniform(0.02, (0.55, 0.3, 0.55, 0.35)) * rng.choice([0.5, 1, 1, 1.5])
    margins = (margins * sizes[0][1]).astype(int)
    width, height = (extent + margins[:2] + margins[2:]).tolist()
    return (width, height), origins + margins[:2]


def _draw_screen(
    size: Size,
    bare: bool,
    panes: list[Scan],
    origins: np.ndarray,
    scanning: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    backdrop = rng.choice(
        [0.0, rng.uniform(0, 25), rng.uniform(20, 70), 255], p=(0.66, 0.2, 0.11, 0.03)
    )
    screen = _plain(size, backdrop)
    taken = (*origins.min(axis=0), *(origins + [beam.size for _, beam in panes]).max(axis=0))
    if not bare:
        _draw_panels(screen, taken, panes[0][0], rng)
    # A scanner can invert the scan under upright lettering, so lettering must not tell which is up.
    way_up = rng.choice([1, 1, -1])
    screen = screen[::way_up].copy()
    for _ in range(rng.integers(3) if bare else rng.integers(1, rng.choice([6, 24]))):
        _draw_mark(screen, rng)
    screen = screen[::way_up].copy()
    inset = rng.random() < 0.4
    for (image, beam), (x, y) in zip(panes if scanning else (), origins, strict=False):
        pane = screen[y : y + beam.size[1], x : x + beam.size[0]]
        if inset:
            pane[:] = 0
        floor = backdrop if backdrop < 70 and not inset and rng.random() < 0.6 else 0
        lifted = cv2.convertScaleAbs(image, alpha=1 - floor / 255, beta=floor)
        np.copyto(pane, beam.project(lifted), where=beam.mask())
        if rng.random() < 0.3:  # A depth scale down one side of the beam.
            ticks = beam.to_picture(
                rng.choice([-0.03, 1.03]), np.linspace(0, 1, rng.integers(5, 20))
            )
            for tick in np.column_stack(ticks).astype(int) + np.array([x, y]):
                cv2.circle(screen, tick.tolist(), int(rng.random() < 0.3), (230,), -1)
    for _ in range(rng.choice([0, 0, 1, 4])):
        _draw_mark(screen, rng)
    return screen


def _draw_panels(
    screen: np.ndarray, taken: Sequence[int], thumbnail: np.ndarray, rng: np.random.Generator
) -> None:
    """Banners and side panels, with buttons or small pictures of earlier clips."""
    x0, y0, x1, y1 = taken
    for margin in screen[:y0], screen[y1:][::-1], screen[:, :x0].T, screen[:, x1:].T[::-1]:
        panel = margin[: round(len(margin) * min(1, rng.uniform(0.2, 1.2)))]
        if rng.random() < 0.35:
            shade = rng.choice([60, 60, 255]) * rng.random()
            panel[:] = np.linspace(shade, shade * rng.choice([1, 1, 0.5]), len(panel))[:, None]
        side = min(len(panel) - 2, 26)
        if side > 5 and rng.random() < 0.25:
            button = (
                cv2.resize(thumbnail, (side, side)) if rng.random() < 0.4 else rng.integers(200)
            )
            for at in range(2, rng.integers(panel.shape[1]) - side, side + 3):
                panel[1 : side + 1, at : at + side] = button


def _draw_mark(screen: np.ndarray, rng: np.random.Generator) -> None:
    """Lettering, a grey bar, a line, a box, a trace or a logo, anywhere."""
    height, width = screen.shape
    x, y = (rng.beta(0.5, 0.5, 2) * (width - 8, height)).astype(int).tolist()
    across, down = rng.integers(4, 45, 2).tolist()
    ink, kind = (rng.uniform(110, 255),), rng.random()
    if kind < 0.6:
        scale = rng.triangular(0.12, 0.16, 0.45)
        for row in range(rng.choice([1, 1, 3, 7])):
            words = "".join(rng.choice(_LETTERS, rng.integers(1, 12)))
            cv2.putText(screen, words, (x, y + round(36 * scale * row)), 0, scale, ink)
    elif kind < 0.68:
        bar = screen[y // 2 : y // 2 + 20 + down, x : x + 2 + across // 8]
        bar[:] = np.linspace(255, 0, len(bar))[:, None]
    elif kind < 0.78:
        screen[y // 4 : height - down : rng.choice([1, 4, 12]), rng.choice([x, width // 2])] = ink
    elif kind < 0.86:
        cv2.rectangle(screen, (x, y), (x + across, y + down), ink)
    elif kind < 0.92:
        along = np.arange(x // 4, width - across, 2)
        beats = height - down // 2 - 10 * rng.random(len(along)) ** 12
        cv2.polylines(screen, [np.column_stack([along, beats]).astype(np.int32)], False, ink)
    else:
        cv2.circle(screen, (x, y), 1 + across // 8, ink, -1)


def _plain(size: Sequence[int], level: float) -> np.ndarray:
    return np.full((size[1], size[0]), level, np.uint8)
