"""Makes one machine's frames look like many machines'. Images are float32, 0 to 1."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from lungline.core.simulation.texture import centres, depth_below, smooth_noise

from .pleura import Pleura

# How many examples are shown with a probe on the move.
MOVING_SHARE = 0.3


def random_view(image: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Another depth, width and side, slightly skewed as by an imperfect beam fit.

    `image` is in beam coordinates. It may have channels, such as a mask, which move together.
    """
    width = rng.uniform(0.55, 1.05)
    height = rng.uniform(0.5, 1) if rng.random() < 0.6 else rng.uniform(0.9, 1.15)
    middle = 0.5 + rng.uniform(-0.5, 0.5) * abs(1 - width) * 0.8
    top = rng.uniform(-0.05, 0.03) * height
    lean, spread, tilt = rng.normal(0, [0.04, 0.06, 0.04])
    across = (centres(size) - 0.5)[None, :] * rng.choice([-1, 1])
    down = centres(size)[:, None]
    u = middle + width * (across * (1 + spread * (2 * down - 1)) + lean * (down - 0.5))
    # A thick chest wall takes up more of the picture, and puts the pleura deeper.
    wall = rng.uniform(1, 1.6) if rng.random() < 0.35 else 1
    v = top + height * (down**wall + tilt * across + rng.normal(0, 0.12) * across**2)
    rows, columns = image.shape[:2]
    maps = ((u * columns - 0.5).astype(np.float32), (v * rows - 0.5).astype(np.float32))
    return cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT_101)


def random_look(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Other gain, depth gain, dynamic range, speckle filter and noise; black stays black."""
    rows, columns = image.shape
    inside = image > 0
    image = image / max(float(np.quantile(image[::2, ::2], 0.995)), 0.05)
    image = image * np.exp(rng.uniform(-0.7, 0.7) * centres(rows)[:, None])
    image = np.maximum(image, 0) ** np.exp(rng.uniform(-0.5, 0.5))
    if rng.random() < 0.3:
        image = image - rng.uniform(0, 0.12)
    elif rng.random() < 0.3:
        haze = rng.uniform(0, 0.25) * centres(rows)[:, None] ** rng.uniform(0, 2)
        image = np.hypot(image, haze * (1 + 0.15 * smooth_noise(image.shape, (rows, 48), rng)))
    image = image.astype(np.float32)

    kind = rng.random()
    if kind < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.2), sigmaY=rng.uniform(0.3, 1))
    elif kind < 0.55:
        image = image + rng.uniform(0.3, 1.5) * (image - cv2.GaussianBlur(image, (0, 0), 1.5))
    if rng.random() < 0.4:
        grain = (int(rng.integers(rows // 2, rows)), int(rng.integers(columns // 3, columns)))
        image = image * (1 + rng.uniform(0.02, 0.14) * smooth_noise(image.shape, grain, rng))
    # Many capture cards deliver black as dark grey.
    black = 0.063 if rng.random() < 0.15 else 0
    return (black + (1 - black) * np.clip(image * rng.uniform(0.45, 1.15), 0, 1)) * inside


def random_crop_mask(size: int, rng: np.random.Generator) -> np.ndarray:
    """What remains of a fan after cropping to a rectangle: its lower corners go missing."""
    across = np.abs(centres(size) - 0.5 + rng.normal(0, 0.03))[None, :]
    down = centres(size)[:, None]
    apex = rng.uniform(0.2, 0.8)
    sides = across * (down + apex) < rng.uniform(0.28, 0.6) * (1 + apex)
    return sides & (down < rng.uniform(0.9, 1.1) + rng.uniform(0, 0.6) * across**2)


def augment_real(image: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """A real frame as another machine might show it, as bytes."""
    image = random_view(image, size, rng)
    return to_bytes(random_look(image * paintable(image, rng), rng))


def move_with_pleura(
    image: np.ndarray, pleura: Pleura, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, Pleura]:
    """`random_view`, with the pleura moved along. `image` may have channels."""
    layers = [
        image,
        depth_below(pleura.depth, len(image)),
        np.broadcast_to(pleura.visible, image.shape[:2]),
    ]
    moved = random_view(np.dstack(layers), size, rng)
    image, below, visible = moved[..., :-2].squeeze(), moved[..., -2], moved[..., -1]
    row = np.minimum(np.count_nonzero(below[: size * 7 // 8] < 0, axis=0), size - 1)
    depth = cv2.blur(centres(size)[row][None], (5, 1))[0]
    return np.ascontiguousarray(image), Pleura(depth, visible[row, np.arange(size)])


def paintable(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where paint may go: not on the parts of the fan that are, or are now made to be, cut off."""
    shown = cv2.dilate((image > 0).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return shown & random_crop_mask(len(image), rng) if rng.random() < 0.25 else shown


def alike(
    change: Callable[[np.ndarray, np.random.Generator], np.ndarray],
    images: Iterable[np.ndarray],
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Apply a random change to several images, with the same draws for each."""
    seed = rng.integers(2**63)
    return [change(image, np.random.default_rng(seed)) for image in images]


def probe_was_elsewhere(recent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The recent average as it looks after the probe has slid, rocked or regained contact."""
    rows, columns = recent.shape
    across, down = rng.normal(0, [0.07 * columns, 0.02 * rows])
    shift = np.array([[1, 0, across], [0, 1, down]])
    moved = cv2.warpAffine(recent, shift, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
    moved = cv2.blur(moved, (1 + int(abs(across)), 1 + int(abs(down))))
    contact = np.exp(rng.uniform(0, 0.45) * smooth_noise((1, columns), (1, 6), rng))
    share = rng.uniform(0.5, 1)
    return np.asarray((share * moved * contact + (1 - share) * recent) * (recent > 0), np.float32)


def to_bytes(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=255)


def paper_augmentation(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Arntfield et al., section 2.2.4, on a masked picture."""
    rows, columns = image.shape
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-45, 45), rng.uniform(0.9, 1.1))[:, :2]
    shear = np.array([[1, np.tan(np.radians(rng.uniform(0, 10)))], [0, 1]])
    linear = turn @ shear @ np.diag([rng.choice([-1, 1]), 1])
    middle = np.array([columns, rows]) / 2
    shift = middle - linear @ middle + rng.uniform(-0.1, 0.1, 2) * [columns, rows]
    moved = cv2.warpAffine(image, np.column_stack([linear, shift]), (columns, rows))
    return np.clip(moved * rng.uniform(0.7, 1.3), 0, 1)
