"""A breathing lung phantom, drawn with the painters that training uses.

>>> clip = simulate(Scene(b_lines=0, probe=BeamKind.LINEAR, depth_cm=6))
>>> len(list(clip.frames())), clip.has_b_lines
(60, False)
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256

import cv2
import numpy as np

from lungline.core.clinical.findings import Finding
from lungline.core.media.frame import Frame

from .b_lines import BLine, draw_b_lines
from .consolidation import Consolidation, ConsolidationKind, draw_consolidation
from .look_alikes import draw_z_line
from .phantom_chest import COLUMNS, RIB_PITCH_CM, RIB_SPACE_CM, Chest
from .phantom_scene import LookAlike, Scene
from .phantom_screen import Screen, screen_beam
from .texture import add_echo

BREATH_S = 3.0
SLIDE_CM = 0.5
POSE_CM = SLIDE_CM / 8
# This many lines keep to the middle rib space; more fill the spaces on either side too.
LOCAL_B_LINES = 2
# Gas in the chest wall lies at this share of the way from the skin to the pleura.
GAS_LEVEL = 0.4


@dataclass(frozen=True)
class Structure:
    """Something to name on the picture: its place in each frame in pixels, NaN while unseen."""

    name: str
    x: tuple[float, ...]
    y: tuple[float, ...]


class SimulatedClip:
    """A scene with one patient's anatomy, and the truth about each of its frames.

    Attributes:
        id: The same for the same pixels.
        b_line_counts: B-lines in sight in the middle rib space, per frame.
        consolidated: Whether the consolidation is in sight, per frame.
    """

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self.scene, self.seed, self.fps = scene, seed, scene.fps
        self.id = "simulated-" + sha256(repr((scene, seed)).encode()).hexdigest()[:24]
        self.beam, self._pixels_per_cm = screen_beam(scene)
        self.mm_per_pixel = 10 / self._pixels_per_cm
        self._chest = Chest(scene, self._rng(0))
        self.time_s = np.arange(scene.frame_count) / scene.fps

        phase = 2 * np.pi * (self.time_s + scene.start_s) / BREATH_S
        inflation = (0.5 + 0.5 * np.cos(phase)).round(4)
        self._slide_cm = SLIDE_CM * (inflation - 0.5) * scene.sliding
        self._presence = np.ones_like(inflation)
        if scene.sliding and scene.in_view < 1:
            from_full = np.arccos(2 * inflation - 1) / np.pi
            self._presence = np.clip((scene.in_view - from_full) / 0.14 + 0.5, 0, 1)

        self._roots_cm = self._place_b_lines()
        in_plane = self._presence >= 0.5
        in_sight = [len(self._lines_in_sight(slide)) for slide in self._slide_cm]
        self.b_line_counts = np.array(in_sight) * in_plane
        self.consolidated = in_plane & (scene.consolidation_cm > 0)
        if scene.look_alike is LookAlike.E_LINES:  # The gas hides the lung, whatever is in it.
            self._presence[:], self.b_line_counts[:], self.consolidated[:] = 0, 0, False

    @property
    def has_b_lines(self) -> bool:
        return bool(self.b_line_counts.any())

    @property
    def has_consolidation(self) -> bool:
        return bool(self.consolidated.any())

    def shows(self, finding: Finding) -> bool:
        """The simulator's truth about the clip."""
        return self.has_b_lines if finding is Finding.B_LINES else self.has_consolidation

    def frames(self) -> Iterator[Frame]:
        """The clip, the same on every call. Three seconds are one breath and loop seamlessly."""
        screen = Screen(self.scene, self._chest, self.beam, self._pixels_per_cm, self._rng(1))
        # Painting is slow, so it is done about once a column of travel, and blended between.
        painted = cache(lambda pose, in_plane: self._echoes(pose * POSE_CM, in_plane))
        for index, (slide_cm, presence) in enumerate(
            zip(self._slide_cm, self._presence, strict=True)
        ):
            pose, onward = divmod(float(slide_cm) / POSE_CM, 1)
            echoes = sum(
                np.float32(near * seen) * painted(pose + step, in_plane)
                for step, near in ((0, 1 - onward), (1, onward))
                for in_plane, seen in ((False, 1 - presence), (True, presence))
                if near * seen
            )
            pixels = screen.show(np.asarray(echoes), slide_cm)
            yield Frame(index=index, time_s=float(self.time_s[index]), pixels=pixels)

    def structures(self) -> list[Structure]:
        """Everything in sight that a teacher would point at."""
        scene, chest = self.scene, self._chest
        found = []

        def name(text: str, u: object, v: object, seen: object = True) -> None:
            u, v, seen, _ = np.broadcast_arrays(u, v, seen, self.time_s)  # type: ignore[arg-type]
            seen = seen & (u > 0) & (u < 1) & (v < 0.97)
            if seen.any():
                x, y = np.where(seen, self.beam.to_picture(u, v), np.nan)
                found.append(Structure(text, tuple(x.tolist()), tuple(y.tolist())))

        u = chest.u_of(chest.middle_cm + 0.28 * RIB_SPACE_CM)
        pleura = chest.pleura_at(u)
        name("Chest wall", chest.u_of(chest.middle_cm - 0.3), 0.3 * pleura)
        if scene.ribs:
            rib = chest.u_of(chest.middle_cm - RIB_PITCH_CM / 2)
            name("Rib", rib, chest.rib_top_at(rib))
            name("Rib shadow", rib, (1 + chest.pleura_at(rib)) / 2)
        if scene.look_alike is LookAlike.E_LINES:
            name("E-line", self._look_alike_columns(0)[-1], 0.6)
            return found
        name("Pleural line", u, pleura, ~self.consolidated | (scene.consolidation_cm < 1.6))
        name("A-line", u, 2 * pleura, (self.b_line_counts == 0) & ~self.consolidated)
        if scene.look_alike is LookAlike.I_LINES:
            first = [self._look_alike_columns(slide)[0] for slide in self._slide_cm]
            name("I-line", first, pleura + 0.07)
        if scene.b_lines:
            last = [max(self._lines_in_sight(slide), default=-1) for slide in self._slide_cm]
            name("B-line", last, 0.4 * pleura + 0.6, self.b_line_counts > 0)
        if scene.consolidation_cm:
            lesions = [self._consolidation(slide) for slide in self._slide_cm]
            v = min(pleura + lesions[0].depth / 2, 0.95)
            name("Consolidation", [lesion.u for lesion in lesions], v, self.consolidated)
        return found

    def _rng(self, part: int) -> np.random.Generator:
        """Each part has its own stream, so that moving one control leaves the rest as it was."""
        return np.random.default_rng((self.seed, part))

    def _place_b_lines(self) -> np.ndarray:
        """Roots along the pleura in cm, as (rib space, line); the middle space comes first."""
        count = self.scene.b_lines
        slots = (np.arange(count) + 0.5 + self._rng(2).uniform(-0.16, 0.16, (3, count))) / max(
            count, 1
        )
        spaces = self._chest.middle_cm + RIB_PITCH_CM * np.array([[0], [-1], [1]])
        return spaces + (slots - 0.5) * (RIB_SPACE_CM - SLIDE_CM)

    def _lines_in_sight(self, slide_cm: float) -> list[float]:
        columns = [self._chest.u_of(root + slide_cm) for root in self._roots_cm[0]]
        return [u for u in columns if self._chest.is_open(u)]

    def _b_lines(self, slide_cm: float) -> list[BLine]:
        chest, width_cm = self._chest, self.scene.b_line_width_mm / 10
        roots = self._roots_cm if self.scene.b_lines > LOCAL_B_LINES else self._roots_cm[:1]
        strengths = self._rng(3).uniform(0.38, 0.54, roots.shape)
        strengths[1:] *= 0.5
        widths_cm = width_cm * self._rng(8).uniform(0.75, 1.3, roots.size)
        # Echoes add where lines overlap; white lung is bright, not burnt out.
        strengths /= np.sqrt(max(1, 1.1 * self.scene.b_lines * width_cm / RIB_SPACE_CM))
        return [
            BLine(chest.u_of(root), chest.span_of(root, width), strength, fade=0.6)
            for root, width, strength in zip(
                roots.ravel() + slide_cm, widths_cm, strengths.ravel(), strict=True
            )
            if -0.1 < chest.u_of(root - slide_cm) < 1.1
        ]

    def _consolidation(self, slide_cm: float) -> Consolidation:
        size_cm, centre_cm = self.scene.consolidation_cm, self._chest.middle_cm + slide_cm
        kind = ConsolidationKind.SUBPLEURAL if size_cm < 1.2 else ConsolidationKind.SHRED
        return Consolidation(
            u=self._chest.u_of(centre_cm),
            width=self._chest.span_of(centre_cm, size_cm),
            depth=0.85 * size_cm / self.scene.depth_cm,
            kind=ConsolidationKind.TISSUE_LIKE if size_cm > 3 else kind,
        )

    def _air_lost(self, slide_cm: float) -> np.ndarray:
        """Per column, 0 to 1: A-lines dim round each B-line and vanish under a consolidation."""
        spans = [replace(line, width=line.width + 0.16) for line in self._b_lines(slide_cm)]
        if self.scene.consolidation_cm:
            lesion = self._consolidation(slide_cm)
            spans += 3 * [BLine(lesion.u, lesion.width + 0.05)]
        return 1 - np.prod([1 - 0.7 * span.across(COLUMNS) for span in spans], axis=0)

    def _look_alike_columns(self, slide_cm: float) -> list[float]:
        return [self._chest.u_of(self._chest.middle_cm + slide_cm + at) for at in (-0.7, 0, 0.55)]

    def _echoes(self, slide_cm: float, in_plane: bool) -> np.ndarray:
        """Everything the probe hears at one point of the breath, before speckle."""
        scene, chest = self.scene, self._chest
        image = chest.unshadowed(1 - self._air_lost(slide_cm) if in_plane else 1.0)
        if scene.look_alike is LookAlike.I_LINES:
            rng = self._rng(4)
            for u in self._look_alike_columns(slide_cm):
                line = BLine(u, chest.span_of(0, 0.18), strength=0.6)
                image = draw_z_line(image, chest.pleura, line, rng)
        if in_plane:
            lines = self._b_lines(slide_cm)
            halos = [BLine(x.u, 2.6 * x.width, 0.42 * x.strength, 0.8) for x in lines[:3]]
            image = draw_b_lines(image, chest.pleura, lines + halos, self._rng(5))
            if scene.consolidation_cm:
                lesion = self._consolidation(slide_cm)
                image, _ = draw_consolidation(image, chest.pleura, lesion, self._rng(6))
        image = add_echo(image * chest.shadow, chest.bone)
        return self._under_gas(image) if scene.look_alike is LookAlike.E_LINES else image

    def _under_gas(self, image: np.ndarray) -> np.ndarray:
        """Gas in the chest wall hides all below it, and rings down from where it lies."""
        chest = self._chest
        gas = chest.pleura * GAS_LEVEL
        pocket = BLine(chest.u_of(chest.middle_cm), chest.span_of(0, 1.25 * RIB_SPACE_CM))
        below_cm = chest.range_cm - gas * self.scene.depth_cm
        cover = pocket.across(image.shape[1]).astype(np.float32)
        haze = np.minimum(cv2.blur(image, (15, 61)), 0.16)
        image = image + cover * np.clip(below_cm / 0.2, 0, 1) * (haze - image)
        image = add_echo(image, 0.6 * cover * np.exp(-np.minimum((below_cm / 0.06) ** 2, 30)))
        lines = [BLine(u, chest.span_of(0, 0.26), 0.45, 0.7) for u in self._look_alike_columns(0)]
        return draw_b_lines(image.astype(np.float32), gas, lines, self._rng(7))


def simulate(scene: Scene | None = None, seed: int = 0) -> SimulatedClip:
    """The phantom for these settings; another `seed` is another patient."""
    return SimulatedClip(scene or Scene(), seed)
