"""A made-up phone or webcam, aimed at a scanner's monitor in a room."""

import cv2
import numpy as np

from lungline.core.media.beam import Size

from .texture import centres, smooth_noise


class Camera:
    """One camera, monitor and light, chosen by `rng`, for screens of `size` (width, height).

    Args:
        room: The picture behind the monitor, grey or RGB like the screens. Its size is the film's.
        keystone: The most that opposite sides of the screen differ, as a share of their length.
        roll_deg: The most that the camera is turned.
        fill: How much of the film's width or height the screen takes, at least and at most.

    Attributes:
        matrix: From the screen to the film, while the camera is at rest.
    """

    def __init__(
        self,
        size: Size,
        room: np.ndarray,
        rng: np.random.Generator,
        *,
        keystone: float = 0.12,
        roll_deg: float = 5.0,
        fill: tuple[float, float] = (0.7, 0.95),
    ) -> None:
        self._rng, self._size = rng, size
        self._film = film = room.shape[1], room.shape[0]
        scale = rng.uniform(*fill) * min(np.divide(film, size))
        slack = np.abs(np.subtract(film, scale * np.array(size))) / 2
        centre = np.divide(film, 2) + 0.7 * slack * rng.uniform(-1, 1, 2)
        lean = np.eye(3)
        lean[2, :2] = keystone * rng.uniform(-1, 1, 2) / size
        roll = np.radians(roll_deg * rng.uniform(-1, 1))
        self.matrix = _placing(centre, roll, scale) @ lean @ _placing(np.divide(size, -2))

        self._room = room.copy()
        bezel = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size + np.array(
            [(-1, -1), (1, -1), (1, 1.5), (-1, 1.5)]
        ) * rng.uniform(0, 0.09) * max(size)
        outline = cv2.perspectiveTransform(bezel[None], self.matrix).astype(np.int32)
        cv2.fillPoly(self._room, outline, [rng.choice([25, 70, 230]) * rng.uniform(0.3, 1)] * 3)
        self._glare = draw_glare(film, rng)
        self._exposure, self._blur = rng.uniform(0.8, 1.05), rng.uniform(0.4, 1) * max(film) / 640
        self._tint = np.diag(1 + rng.uniform(-0.12, 0.12) * np.array([1, 0, -1]))
        self._grain = rng.uniform(0.5, 2.5) * rng.standard_normal(
            np.add(film, 16)[::-1], np.float32
        )
        self._pose = np.zeros(4)

    def shake(self, pixels: float = 0.6) -> None:
        """Let a hand move the camera by about this much. Over many frames it drifts."""
        self._pose += self._rng.normal(0, pixels * np.array([1, 1, 0.001, 0.001]))

    @property
    def moved(self) -> np.ndarray:
        """From the film at rest to the film now."""
        x, y, roll, zoom = self._pose
        middle = np.divide(self._film, 2)
        return np.asarray(_placing(np.add(middle, (x, y)), roll, 1 + zoom) @ _placing(-middle))

    def film(self, screen: np.ndarray) -> np.ndarray:
        """One frame of the film."""
        moved, half = self.moved, _placing(np.array([0.5, 0.5]))
        seen = cv2.warpAffine(self._room, moved[:2], self._film, borderMode=cv2.BORDER_REFLECT)
        matrix = np.linalg.inv(half) @ moved @ self.matrix @ half
        cv2.warpPerspective(screen, matrix, self._film, seen, borderMode=cv2.BORDER_TRANSPARENT)
        x, y = self._rng.integers(16, size=2)
        light = self._glare + self._grain[y : y + self._film[1], x : x + self._film[0]]
        seen = add_light(cv2.GaussianBlur(seen, (5, 5), self._blur), light, self._exposure)
        return seen if seen.ndim == 2 else cv2.transform(seen, self._tint)


def draw_glare(size: Size, rng: np.random.Generator) -> np.ndarray:
    """The grey levels that a lit room adds to a screen: a veil, and the glow of a lamp or two."""
    x, y = centres(48), centres(48)[:, None]
    glare = rng.uniform(3, 24) * (1 + 0.06 * smooth_noise((48, 48), (2, 2), rng))
    for _ in range(rng.integers(1, 3)):
        (across, down), (wide, high) = rng.random(2), rng.uniform(0.18, 0.5, 2)
        glare += rng.uniform(5, 32) * np.exp(
            -(((x - across) / wide) ** 2) - ((y - down) / high) ** 2
        )
    return cv2.resize(glare.astype(np.float32), size)


def add_light(picture: np.ndarray, light: np.ndarray, exposure: float = 0.95) -> np.ndarray:
    light = light if picture.ndim == 2 else cv2.merge([light] * 3)
    return cv2.addWeighted(picture, exposure, light, 1, 0, dtype=cv2.CV_8U)


def _placing(shift: np.ndarray, roll_rad: float = 0.0, scale: float = 1.0) -> np.ndarray:
    sine, cosine = scale * np.sin(roll_rad), scale * np.cos(roll_rad)
    return np.array([[cosine, -sine, shift[0]], [sine, cosine, shift[1]], [0, 0, 1]])
