"""The mix of real and painted examples that a network is taught from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from lungline.core.inference.chest import PARTS
from lungline.core.inference.views import View
from lungline.core.media.beam import BeamKind
from lungline.core.simulation.chest.cases import Condition
from lungline.core.simulation.chest.painter import paint, paint_on
from lungline.core.simulation.texture import depth_below
from lungline.core.training.b_lines.examples import paint_example
from lungline.core.training.shared.clips import HELD_SIZE
from lungline.core.training.shared.pleura import Pleura
from lungline.core.training.view.pools import m_mode_sample

from .course import ExampleSource
from .example import (
    A_LINES,
    B_LINES,
    FINDINGS,
    INPUT,
    MASK_SIZE,
    PLEURA,
    SHADOW,
    ChestExample,
    pleura_mask,
    unknown,
)
from .pools import Maker, from_painted
from .scans import Scan

Draw = Callable[[np.random.Generator], ChestExample]
Scores = Callable[[Scan], tuple[np.ndarray, np.ndarray]]
Pick = Callable[[np.random.Generator], Scan]

PAINTED_ON = {
    Condition.CLEAR: 0.1,
    Condition.B_LINES: 0.42,
    Condition.WHITE_LUNG: 0.1,
    Condition.SUBPLEURAL: 0.13,
    Condition.CONSOLIDATION: 0.1,
    Condition.LUNG_BASE: 0.06,
    Condition.EFFUSION: 0.09,
}
_SIZE = (INPUT.size, INPUT.size)


def picker(scans: Sequence[Scan]) -> Pick:
    """Picks scans so that neither a large site nor a long series drowns out the others."""
    sites = Counter(scan.file.site for scan in scans)
    patients = Counter(scan.file.clip.patient for scan in scans)
    bounds = np.cumsum(
        [
            patients[scan.file.clip.patient] ** -0.4
            * sites[scan.file.site] ** (-0.2 if scan.file.is_lung else -0.6)
            for scan in scans
        ]
    )
    return lambda rng: scans[int(np.searchsorted(bounds, rng.random() * bounds[-1]))]


def real_sources(scans: Sequence[Scan], scores: Scores, linear: float) -> list[ExampleSource]:
    """`scores` gives some of a scan's frames, and the network's pooled evidence on them so far.

    `linear` is an extra share for the frames of clear linear clips that look most like a finding.
    """
    lungs = [scan for scan in scans if scan.file.is_lung]

    def any_frame(pick: Pick) -> Draw:
        return lambda rng: (scan := pick(rng)).example(int(rng.integers(len(scan))), rng)

    def telling(finding: int) -> Callable[[Pick], Draw]:
        """Multiple-instance learning: the frames most likely to earn a clip a positive call."""

        def draw(scan: Scan, rng: np.random.Generator) -> ChestExample:
            frames, pooled = scores(scan)
            own = pooled[:, FINDINGS[finding]]
            keenness = 1.5 * (own - own.mean()) / (own.std() + 0.1)
            example = scan.example(frames[np.argmax(keenness + rng.gumbel(size=len(own)))], rng)
            return replace(example, hints=example.hints * (np.arange(len(FINDINGS)) == finding))

        return lambda pick: lambda rng: draw(pick(rng), rng)

    def outlined(part: str) -> Callable[[Pick], Draw]:
        def draw(scan: Scan, rng: np.random.Generator) -> ChestExample:
            marks = scan.marked(part)
            return scan.example(scan.like(marks[rng.integers(len(marks))], part, rng), rng)

        return lambda pick: lambda rng: draw(pick(rng), rng)

    def unhinted(draws: Callable[[Pick], Draw]) -> Callable[[Pick], Draw]:
        return lambda pick: lambda rng: replace(e := draws(pick)(rng), hints=0 * e.hints)

    def labelled(finding: int, label: int) -> list[Scan]:
        return [scan for scan in lungs if scan.file.labels[finding] == label]

    plan = [
        (labelled(0, 1), telling(0), 4.0, 0.85),
        (labelled(0, 0), telling(0), 3.0, 1.0),
        (labelled(1, 1), telling(1), 0.7, 0.8),
        (labelled(1, 0), telling(1), 0.6, 1.0),
        (labelled(2, 1), telling(2), 0.2, 0.8),
        (labelled(2, 0), telling(2), 0.3, 1.0),
        (lungs, unhinted(any_frame), 0.3, 1.0),
        ([s for s in lungs if _is_linear(s)], unhinted(outlined("pleura")), 1.0, 1.0),
        ([scan for scan in scans if not scan.file.is_lung], any_frame, 2.0, 1.0),
    ]
    for finding in (0, 1) if linear else ():
        clear = [scan for scan in labelled(finding, 0) if _is_linear(scan)]
        plan.append((clear, telling(finding), linear / 2, 1.0))
    for part, count in (("pleura", 0.8), ("b_lines", 0.8), ("consolidation", 1.8), ("effusion", 1)):
        plan.append(([s for s in lungs if s.marked(part)], unhinted(outlined(part)), count, 1.0))
    return [
        ExampleSource(draws(picker(among)), n, reach) for among, draws, n, reach in plan if among
    ]


def painted_on(scans: Sequence[Scan]) -> Maker | None:
    """Findings painted into real, clear lung, so that nothing but the finding tells them apart."""
    clear = [scan for scan in scans if scan.marked("pleura") and _is_clear(scan)]
    pick = picker(clear)

    def make(rng: np.random.Generator) -> tuple[ChestExample, str]:
        scan = pick(rng)
        mark = scan.marked("pleura")[0]
        real = scan.example(scan.like(mark, "pleura", rng), rng)
        frame, recent = cv2.split(cv2.resize(real.pair, _SIZE, interpolation=cv2.INTER_AREA))
        if rng.random() < 0.01:
            sweep = cv2.resize(m_mode_sample(scan.held.frames, rng), _SIZE)
            return ChestExample.not_lung(
                cv2.merge([sweep, sweep]), View.M_MODE
            ), scan.file.clip.sha256
        case = list(PAINTED_ON)[rng.choice(len(PAINTED_ON), p=list(PAINTED_ON.values()))]
        depth = mark.outlined.pleura(mark.beam, INPUT.size)
        if case in (Condition.CONSOLIDATION, Condition.EFFUSION, Condition.LUNG_BASE):
            drawn = np.flatnonzero(~np.isnan(depth))
            depth = np.interp(np.arange(len(depth)), drawn, depth[drawn])
        window = mark.beam.coverage(_SIZE)
        painted = paint_on(rng, frame, recent, depth, case=case, kind=mark.beam.kind, window=window)
        example = replace(from_painted(painted), view=View.LUNG)
        example.masks[..., [A_LINES, SHADOW]] = np.nan
        beside = np.isnan(real.masks[..., PLEURA])
        example.masks[beside, PLEURA] = np.nan
        return example, scan.file.clip.sha256

    return make if clear else None


def faint_lines(scans: Sequence[Scan]) -> Maker | None:
    """B-lines at the limit of sight, and their look-alikes, added to real lung that has none."""
    clear = [scan for scan in scans if scan.marked("pleura") and _is_clear(scan)]
    pick = picker(clear)

    def make(rng: np.random.Generator) -> tuple[ChestExample, str]:
        scan = pick(rng)
        mark = scan.marked("pleura")[0]
        frame, depth = scan.like(mark, "pleura", rng), mark.outlined.pleura(mark.beam, HELD_SIZE)
        drawn = ~np.isnan(depth)
        pleura = Pleura(
            np.interp(np.arange(HELD_SIZE), np.flatnonzero(drawn), depth[drawn]).astype(np.float32),
            cv2.blur(drawn[None].astype(np.float32), (9, 1))[0],
        )
        clip = replace(scan.held, _pleura={frame: pleura})
        painted = paint_example(clip, frame, rng.random() < 0.62, INPUT.size, rng)
        _, cover, shown, depth = painted.profile.T
        masks = unknown(MASK_SIZE, MASK_SIZE, len(PARTS))
        masks[..., FINDINGS] = 0
        wide = np.minimum(1.6 * cv2.GaussianBlur(cover[None], (3, 1), 0), 1)
        inside = cv2.dilate(painted.sample, np.ones((5, 5), np.uint8))[::2, ::2] > 0
        masks[..., B_LINES] = wide * (depth_below(depth, MASK_SIZE) > 0) * inside
        masks[:, shown > 0.9, PLEURA] = pleura_mask(depth)[:, shown > 0.9]
        pair = cv2.merge([painted.sample, painted.recent])
        return ChestExample(pair, masks, painted.profile[:, :2]), scan.file.clip.sha256

    return make if clear else None


def under_walls(scans: Sequence[Scan]) -> Maker | None:
    """Lungs built under real muscle, lest a linear probe's picture come to mean "not lung"."""
    walls = {scan: scan.held.frames[0] for scan in scans if scan.file.view == "muscle"}
    for scan in scans:
        for mark in scan.marked("pleura"):
            depth = np.nanmin(mark.outlined.pleura(mark.beam), initial=1)
            if mark.beam.kind is BeamKind.LINEAR and depth > 0.25:
                frame = scan.held.frames[mark.position]
                wall = frame[: int((depth - 0.04) * len(frame))]
                walls[scan] = np.pad(wall, [(0, len(frame) - len(wall)), (0, 0)], "reflect")
    pick = picker(list(walls))

    def make(rng: np.random.Generator) -> tuple[ChestExample, str]:
        scan = pick(rng)
        painted = paint(rng, INPUT.size, kind=BeamKind.LINEAR, wall=walls[scan])
        return from_painted(painted), scan.file.clip.sha256

    return make if walls else None


def _is_linear(scan: Scan) -> bool:
    return any(mark.beam.kind is BeamKind.LINEAR for mark in scan.marked("pleura"))


def _is_clear(scan: Scan) -> bool:
    absent = {name for mark in scan.marks for name in mark.outlined.absent}
    return all(
        label == 0 or (label != 1 and PARTS[part] in absent)
        for part, label in zip(FINDINGS, scan.file.labels, strict=True)
    )
