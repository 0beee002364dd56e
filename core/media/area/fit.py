"""The geometric fit: the fan or rectangle that suits the network's answer and the picture's edges.

The network places a scan to within a few pixels and knows where it goes on through black lung.
Wherever the picture shows an edge close to that, the edge has the last word.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from lungline.core.media.beam import Beam, Window

from .panes import Pane

# A shape is eight numbers: the middle of the near edge, that edge's length, the depth, the angle
# between the sides, and what only a camera adds: roll, and a slant of the near and the far edge.
X, Y, WIDTH, DEPTH, OPENING, ROLL, NEAR_SLANT, FAR_SLANT = range(8)
MIN_FAN_RAD = 0.25
# A camera opens a rectangle's sides by up to the first angle; the network, by up to the second.
MAX_KEYSTONE_RAD, MAX_MISTAKEN_RAD = 0.15, 0.85
MAX_UNNOTICED_ROLL_RAD = 0.045
# An edge is looked for this many steps to either side, and a step is this share of the depth.
REACH, STEP = 18, 1 / 350
BEHIND, AHEAD = 8, 3
# An edge lifts the mean contrast along its line by this much over that of the lines beside it.
MIN_EDGE = 0.07
# The same for a straight cut at the left, top, right and bottom. The chest wall is never faint.
MIN_CUT = (0.1, 0.25, 0.1, 0.15)
# An unseen cut must take off this many depths, and only what is this dark beside the rest.
UNSEEN_CUT, DARK_SHARE = 0.15, 0.25
EDGE_WEIGHT = 10.0
# In depths: an arc that comes this close to the picture's edge touches it.
TOUCHING = 0.03
# The most that a sound fit strays from the network's answer, in depths; its roll and its slants.
MAX_STRAY, MAX_LEAN = 0.06, (0.45, 0.12, 0.2)

_ALONG = np.linspace(0.02, 0.98, 72)
_OFFSETS = np.arange(-REACH, REACH + 1)
# Each side's beam coordinates, and the direction in them that leads inwards.
_LEFT, _RIGHT = (0 * _ALONG, _ALONG, (1, 0)), (0 * _ALONG + 1, _ALONG, (-1, 0))
_NEAR, _FAR = (_ALONG, 0 * _ALONG, (0, 1)), (_ALONG, 0 * _ALONG + 1, (0, -1))


def fit_beam(grey: np.ndarray, pane: Pane, limits: Window) -> tuple[Beam, bool]:
    """The beam of an upright pane, and whether a probe and a camera could explain that pane."""
    fit = _Fit(grey, pane, limits)
    fit.try_rectangle()
    window = fit.window()
    for side in (_LEFT, _RIGHT):
        fit.snap(*side, window)
    fit.solve()
    fit.end(_NEAR, window, 1)
    fit.end(_FAR, window, 3)
    fit.solve()
    fit.square_up()
    corners = _points(fit.shape, np.array([0, 1, 1, 0]), np.array([0, 0, 1, 1]))
    strays = np.hypot(*(_points(fit.shape, *pane.places.T) - pane.points).T)
    beam = Beam.from_corners(grey.shape[::-1], corners, window.tolist())
    close = strays.mean() <= MAX_STRAY * fit.shape[DEPTH]
    return beam, bool(close and (np.abs(fit.shape[ROLL:]) <= MAX_LEAN).all())


def _points(shape: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Where beam coordinates lie in the picture, as (..., n, 2) for shapes (..., 8)."""
    x, y, width, depth, opening, roll, near_slant, far_slant = shape.T[..., None]
    across = u - 0.5
    angle = opening * across
    along = depth * (v + across * (near_slant * (1 - v) + far_slant * v))
    # The chord to a point of the near arc, in a form that holds when the arc is straight.
    chord = width * across * np.sinc(angle / (2 * np.pi))
    place = chord * np.exp(-0.5j * angle) + 1j * along * np.exp(-1j * angle)
    place = x + 1j * y + place * np.exp(1j * roll)
    return np.stack([place.real, place.imag], axis=-1)


@dataclass
class _Fit:
    """Least squares over claims, each that a place in the beam lies on a line in the picture."""

    grey: np.ndarray
    pane: Pane
    limits: Window
    claims: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        points, places = (a[:: 1 + len(a) // 150] for a in (self.pane.points, self.pane.places))
        for normal in np.eye(2):
            self._claim(places[:, 0], places[:, 1], points, normal, 1.0)
        x0, y0, x1, y1 = self.pane.bounds
        self.shape = np.array([(x0 + x1) / 2, y0, (x1 - x0) / 2, max(y1 - y0, 8), 0.6, 0, 0, 0])
        self.free = np.ones(8, bool)
        self.solve(4)
        if not self.pane.filmed and abs(self.shape[ROLL]) < MAX_UNNOTICED_ROLL_RAD:
            self.free[ROLL:] = False
        if self.shape[OPENING] < MIN_FAN_RAD:
            self.free[OPENING] = self.free[ROLL]
        self.shape *= self.free
        self.solve(2)
        self._black = float(self.grey[::4, ::4].min())

    def solve(self, rounds: int = 2) -> None:
        u, v, across, down, distance = np.hstack(self.claims)
        for _ in range(rounds):
            nudged = self.shape + np.vstack([np.zeros(8), 1e-4 * np.eye(8)[self.free]])
            points = _points(nudged, u, v)
            errors = points[..., 0] * across + points[..., 1] * down - distance
            slopes = (errors[1:] - errors[0]) / 1e-4
            # A slant is rare, so without evidence there is none.
            pull = (np.arange(8) > ROLL)[self.free] * self.shape[DEPTH] ** 2 / 4 + 1e-6
            gradient = slopes @ errors[0] + pull * self.shape[self.free]
            self.shape[self.free] -= np.linalg.solve(slopes @ slopes.T + np.diag(pull), gradient)
            self.shape[WIDTH] = max(self.shape[WIDTH], 0.1)
            self.shape[DEPTH] = max(self.shape[DEPTH], 8)

    def try_rectangle(self) -> None:
        """Parallel sides that run right up to the probe settle that the beam is no fan."""
        _, y0, _, y1 = self.pane.bounds
        depth, upper = y1 - y0, self.pane.points[self.pane.points[:, 1] < y0 + 0.15 * (y1 - y0)]
        if self.shape[OPENING] > MAX_MISTAKEN_RAD or len(upper) < 2:
            return
        left, right = upper[:, 0].min() - self.pane.cell / 2, upper[:, 0].max() + self.pane.cell / 2
        if left < self.limits[0] + TOUCHING * depth and right > self.limits[2] - TOUCHING * depth:
            return  # The picture's own edges are parallel whatever they cut through.
        down, across = y0 + 0.5 * depth * _ALONG, np.tile([1.0, 0], (len(_ALONG), 1))
        sides = [
            self._edge(np.column_stack([0 * down + x, down]), normals, MIN_CUT[1], tilts=True)
            for x, normals in ((left, across), (right, -across))
        ]
        if sides[0] is None or sides[1] is None:
            return
        widths = (sides[1] - sides[0])[:, 0]
        if abs(widths[-1] - widths[0]) < MAX_KEYSTONE_RAD * np.ptp(down):
            self.shape[[X, WIDTH, OPENING]] = (sides[0] + sides[1])[0, 0] / 2, widths[0], 0
            self.free[OPENING] = self.free[ROLL]

    def window(self) -> np.ndarray:
        """The straight lines at which the scanner or a publisher cut the beam off."""
        bounds, window = self.pane.bounds, np.array(self.limits, float)
        if self.shape[OPENING] < MIN_FAN_RAD:
            return window
        depth = self.shape[DEPTH]
        u, v = np.meshgrid(np.linspace(0, 1, 33), np.linspace(0, 1, 33))
        whole = _points(self.shape, u.ravel(), v.ravel())
        for edge in range(4):
            axis, inwards = edge % 2, 1 if edge < 2 else -1
            beyond = inwards * (bounds[edge] - whole[:, axis])
            if beyond.max() < TOUCHING * depth:
                continue
            span = whole[np.abs(beyond) < 0.03 * depth, 1 - axis]
            line = np.full((len(_ALONG), 2), bounds[edge])
            low, high = span.min(initial=bounds[3 - axis]), span.max(initial=bounds[1 - axis])
            line[:, 1 - axis] = low + _ALONG * (high - low)
            normals = np.tile(inwards * np.eye(2)[axis], (len(line), 1))
            found = self._edge(line, normals, MIN_CUT[edge], tilts=bool(self.free[ROLL]))
            if found is not None:
                if inwards * ((at := found[:, axis].mean()) - window[edge]) > 0.008 * depth:
                    window[edge] = at
            # A cut through black lung cannot be seen. Only the network knows of it, and roughly.
            elif (
                min(
                    beyond.max() - UNSEEN_CUT * depth,
                    inwards * (bounds[edge] - window[edge]) - 2 * TOUCHING * depth,
                )
                > 0
            ):
                lost = self._level(whole[beyond > TOUCHING * depth])
                if lost < DARK_SHARE * self._level(self.pane.points):
                    window[edge] = bounds[edge] - inwards * TOUCHING * depth
        return window

    def snap(
        self, u: np.ndarray, v: np.ndarray, inwards: tuple[int, int], window: np.ndarray
    ) -> bool:
        """Claim that a side lies on the picture's edge nearest to it, if there is one."""
        points = _points(self.shape, u, v)
        normals = _points(self.shape, u + 1e-3 * inwards[0], v + 1e-3 * inwards[1]) - points
        normals /= np.hypot(*normals.T)[:, None] + 1e-12
        margin = self.shape[DEPTH] * (0.04 if self.shape[OPENING] < MIN_FAN_RAD else -0.004)
        shown = ((points > window[:2] - margin) & (points < window[2:] + margin)).all(axis=1)
        if shown.sum() < 9:
            return False
        tilts = self.free[OPENING if inwards[0] else ROLL]
        found = self._edge(points[shown], normals[shown], MIN_EDGE, tilts=bool(tilts))
        if found is not None:
            self._claim(u[shown], v[shown], found, normals[shown], EDGE_WEIGHT)
        return found is not None

    def end(
        self, side: tuple[np.ndarray, np.ndarray, tuple[int, int]], window: np.ndarray, edge: int
    ) -> None:
        """Place the near or the far edge. One that is cut off, or unseen, ends at the window."""
        middle, v, inwards = np.array([0.5]), side[1][:1], side[2][1]
        at = _points(self.shape, middle, v)
        gap = inwards * (at[0, 1] - window[edge]) / self.shape[DEPTH]
        cut = side is _NEAR and self.shape[OPENING] >= MIN_FAN_RAD and gap < TOUCHING / 2
        seen = not cut and self.snap(*side, window)
        if seen:
            self.solve(1)
            gap = inwards * (_points(self.shape, middle, v)[0, 1] - window[edge])
        if gap < (0 if seen else 2 * TOUCHING):
            at[0, 1] = window[edge]
            self._claim(middle, v, at, np.array([0, 1]), 40 * EDGE_WEIGHT)

    def square_up(self) -> None:
        """Take out a lean too slight to be a camera's, which leaves a true fan or rectangle."""
        slight = np.abs(self.shape[OPENING:]) < (0.03, 0.008, 0.015, 0.03)
        if slight[1:].all():
            self.free[OPENING:] &= ~slight
            self.shape *= self.free
            self.solve(1)

    def _claim(
        self, u: np.ndarray, v: np.ndarray, points: np.ndarray, normals: np.ndarray, weight: float
    ) -> None:
        normals = weight * np.broadcast_to(normals, points.shape)
        self.claims.append(np.vstack([u, v, normals.T, (normals * points).sum(axis=1)]))

    def _level(self, points: np.ndarray) -> float:
        """How far above black the brighter of these points are."""
        places = points[None].astype(np.float32)
        levels = cv2.remap(self.grey, places, None, cv2.INTER_NEAREST, borderValue=(self._black,))
        return float(np.quantile(levels, 0.9)) - self._black

    def _edge(
        self, points: np.ndarray, normals: np.ndarray, least: float, *, tilts: bool
    ) -> np.ndarray | None:
        """The points, moved along their normals to where the backdrop gives way to echoes."""
        step = max(STEP * self.shape[DEPTH], 0.6)
        offsets = step * np.arange(-REACH - BEHIND, REACH + AHEAD + 1)[:, None, None]
        places = (points + offsets * normals - 0.5).astype(np.float32)
        levels = cv2.remap(self.grey, places, None, cv2.INTER_LINEAR, borderValue=(self._black,))
        contrast = _contrast(cv2.blur(levels, (3, 1)))
        first, last = (
            (a.ravel() for a in np.meshgrid(_OFFSETS, _OFFSETS)) if tilts else [_OFFSETS] * 2
        )
        lines = first[:, None] + (last - first)[:, None] * np.linspace(0, 1, len(points))
        columns = np.arange(0, len(points), 2)
        scores = contrast[np.rint(lines[:, columns]).astype(int) + REACH, columns].mean(axis=1)
        scores = scores - np.median(scores)
        merit = scores * np.exp(-(first**2 + last**2) / (3 * REACH**2))
        if scores[merit.argmax()] < least:
            return None
        best = merit.argmax()
        close = np.maximum(np.abs(first - first[best]), np.abs(last - last[best])) <= 3
        weights = np.maximum(scores - 0.7 * scores[best], 0) * close
        return np.asarray(points + step * (weights @ lines / weights.sum())[:, None] * normals)


def _contrast(levels: np.ndarray) -> np.ndarray:
    """How much each row of profiles looks like the beam's edge, from 0 to 1, at any gain.

    What lies behind it must be plain, as a backdrop is and the chest wall is not. A step down to
    something darker counts for less: it is more often the end of a banner.
    """
    around = np.lib.stride_tricks.sliding_window_view(levels, BEHIND + 1 + AHEAD, axis=0)
    behind = around[..., : BEHIND - 2].transpose(2, 0, 1)
    rise = around[..., BEHIND + 1] - around[..., BEHIND - 1]
    height = np.maximum(np.abs(around[..., -1] - behind[-1]), np.abs(rise))
    unevenness = np.maximum.reduce(list(behind)) - np.minimum.reduce(list(behind))
    return np.asarray(np.maximum(rise, -rise / 2) / (height + 3 * unevenness + 3))
