"""Probes and patients drawn at random, more varied than any one hospital's."""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from lungline.core.media.beam import BeamKind

from .anatomy import Air, Anatomy, Base, Effusion, Lesion, Line, Ribs, Wall
from .probe import Probe


class Condition(StrEnum):
    """What a picture is meant to show. A rib may hide it, so the truth is read from the masks."""

    CLEAR = "clear"
    B_LINES = "b_lines"
    WHITE_LUNG = "white_lung"
    SUBPLEURAL = "subpleural"
    CONSOLIDATION = "consolidation"
    LUNG_BASE = "lung_base"
    EFFUSION = "effusion"
    NOT_LUNG = "not_lung"


def random_probe(kind: BeamKind, case: Condition, size: int, rng: np.random.Generator) -> Probe:
    if kind is BeamKind.LINEAR:
        depth, face, angle = rng.uniform(2.5, 6.5), rng.uniform(2.4, 5), 0.0
    else:
        deep = case in (Condition.LUNG_BASE, Condition.EFFUSION, Condition.NOT_LUNG)
        depth = rng.uniform(8, 18) if deep else rng.uniform(5.5, 16)
        sector = kind is BeamKind.SECTOR
        face = rng.uniform(0.3, 1.5) if sector else rng.uniform(2, 6.5)
        angle = rng.uniform(0.4, 0.78) if sector else rng.uniform(0.36, 0.62)
    return Probe(kind, depth, face, angle, depth * rng.uniform(0.005, 0.012), (size, size))


def random_anatomy(probe: Probe, case: Condition, rng: np.random.Generator) -> Anatomy:
    """A patient. One in six is a child, whose wall is thin and whose ribs may pass sound."""
    linear, child = probe.kind is BeamKind.LINEAR, rng.random() < 1 / 6
    wall = _wall(probe, case, child, rng)
    ribs = _ribs(wall, child, rng) if rng.random() < (0.45 if linear else 0.8) else None
    # Half the stretch of pleura that is in good view.
    half = 0.42 * float(probe.width_at(np.array(wall.thickness_cm)))
    sick = case in (Condition.WHITE_LUNG, Condition.SUBPLEURAL, Condition.CONSOLIDATION)
    rough = rng.random() < (0.7 if sick else 0.35 if case is Condition.B_LINES else 0.08)
    air = _air(wall, linear, rng.uniform(0.3, 1) * rough, rng)
    if wall.sheath_cm and rng.random() < 0.5:  # a pleura that is dimmer than the fascia over it
        air = replace(air, pleura=wall.echo * rng.uniform(0.8, 1.5), pulses=rng.uniform(1.3, 2.8))
    if not linear and rng.random() < 0.3:  # clear lung can glow, with hardly an A-line
        air = replace(
            air,
            plateau=True,
            haze=wall.echo * rng.uniform(1.1, 2.1),
            reach=rng.uniform(0.25, 0.6),
            mirror=rng.uniform(0, 0.15),
            bands=rng.uniform(0.01, 0.09),
            a_lines=rng.uniform(0, 0.15),
        )
    bright = max(air.haze * (0.75 if air.plateau else 1), 0.75 * wall.echo)

    def somewhere() -> float:
        if ribs is None or rng.random() < 0.25:
            return rng.uniform(-half, half)
        at = ribs.middle_cm + ribs.space_cm * rng.uniform(-0.42, 0.42)
        beside = at + ribs.pitch_cm * int(rng.integers(-1, 2))
        return beside if abs(beside) < half else at

    lines = [
        Line(somewhere(), rng.uniform(0.06, 0.25), bright * rng.uniform(0.6, 1.4), short_cm=short)
        for short in (rng.uniform(0.04, 0.16, rng.poisson(0.6)) * probe.depth_cm).tolist()
    ]
    beside = case not in (Condition.CLEAR, Condition.NOT_LUNG) and rng.random() < (
        0.5 if sick else 0.2
    )
    if case is Condition.B_LINES or beside:
        count = int(rng.choice([1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8]))
        width = rng.uniform(0.07, 0.3) if linear else rng.uniform(0.1, 0.42)
        lines += [_b_line(somewhere(), width, bright, linear, rng) for _ in range(count)]
    if case is Condition.WHITE_LUNG or (sick and rng.random() < 0.45):
        whole = rng.random() < 0.45
        for _ in range(1 if whole else rng.integers(1, 3)):
            width = 40.0 if whole else max(half * rng.uniform(0.35, 1.3), 0.7)
            band = _b_line(somewhere(), width, bright, linear, rng)
            streaks = (
                rng.uniform(0, 0.06)
                if rng.random() < 0.2 + 0.35 * linear
                else rng.uniform(0.06, 0.25)
            )
            echo = bright * rng.uniform(0.7, 1.6)
            # What tells it from the glow of clear lung is that it lasts to the bottom.
            band = replace(band, kept=max(band.kept, 0.25 if linear else 0.5))
            lines.append(replace(band, width_cm=width, echo=echo, streaks=streaks, confluent=True))

    room = probe.depth_cm - wall.thickness_cm
    lesions, base, effusion = [], None, None
    if case is Condition.SUBPLEURAL:
        for _ in range(rng.choice([1, 1, 2, 3])):
            depth = max(rng.uniform(0.25, 1), 0.045 * probe.depth_cm)
            lesions.append(_lesion(somewhere(), depth * rng.uniform(0.9, 2.6), depth, wall, rng))
    if case is Condition.CONSOLIDATION:
        depth = rng.uniform(1, max(1.1 * room, 1.5))
        width = max(depth * rng.uniform(0.9, 2.6), 1.5)
        lesions.append(_lesion(0.6 * somewhere(), width, depth, wall, rng))
    if case is Condition.LUNG_BASE or (case is Condition.CONSOLIDATION and rng.random() < 0.25):
        base = _base(half * rng.uniform(0.4 if lesions else -0.9, 0.9), wall, room, rng)
    if case is Condition.EFFUSION:
        base = _base(half * rng.uniform(0.3, 2.6), wall, room, rng)
        effusion = _effusion(base, room, half, wall, rng)
        if rng.random() < 0.35:
            base = replace(base, at_cm=30.0)
    elif case is Condition.CONSOLIDATION and rng.random() < 0.15:
        effusion = Effusion(
            depth_cm=room * rng.uniform(0.06, 0.2), slope=rng.normal(0, 0.15), tip_cm=30.0
        )
    if ribs and (effusion or base or case is Condition.CONSOLIDATION) and rng.random() < 0.4:
        ribs = None  # The probe is turned along the rib space, to see the whole of it.
    return Anatomy(
        murk=rng.uniform(0, 0.8) if linear else rng.triangular(0, 0.8, 1),
        wall=wall,
        ribs=ribs,
        air=air,
        lines=tuple(lines),
        lesions=tuple(lesions),
        base=base,
        effusion=effusion,
    )


def _wall(probe: Probe, case: Condition, child: bool, rng: np.random.Generator) -> Wall:
    linear = probe.kind is BeamKind.LINEAR
    thickness = rng.uniform(0.2, 0.58) * probe.depth_cm if linear else rng.triangular(1, 2, 4.5)
    if child:
        thickness = max(rng.uniform(0.5, 1.3), 0.08 * probe.depth_cm)
    thickness = min(thickness, 0.58 * probe.depth_cm)
    if linear and not child and rng.random() < 0.33:
        room_needed = case in (Condition.CONSOLIDATION, Condition.EFFUSION, Condition.LUNG_BASE)
        thickness = rng.uniform(0.5, 0.62 if room_needed else 0.78) * probe.depth_cm
    sheathed = rng.random() < (0.55 if linear else 0.25)
    echo = rng.uniform(0.16, 0.42)
    return Wall(
        thickness_cm=thickness,
        tilt=rng.normal(0, 0.13) * min(thickness / 1.5, 1),
        sag=rng.uniform(-0.02, 0.11) if linear else rng.uniform(-0.02, 0.05),
        ripple_cm=rng.uniform(0, 0.27) ** 2,
        fat=rng.uniform(0.12, 0.55),
        echo=echo,
        sheath_cm=sheathed * min(rng.uniform(0.3, 1.4), 0.55 * thickness),
        sheath=echo + rng.uniform(0.05, 0.5),
        intercostal=rng.uniform(0.45, 1),
        strands=rng.uniform(0.3, 1.3 if linear else 1.0),
        fascia=rng.uniform(0.15, 0.7 if linear else 0.5),
    )


def _ribs(wall: Wall, child: bool, rng: np.random.Generator) -> Ribs:
    scale = rng.uniform(0.4, 0.7) if child else 1
    cartilage = rng.random() < (0.55 if child else 0.1)
    space = scale * rng.uniform(1.3, 3.2)
    return Ribs(
        middle_cm=rng.normal(0, 0.35 * space),
        space_cm=space,
        width_cm=scale * rng.uniform(1, 1.9),
        height_cm=min(scale * rng.uniform(0.45, 0.95), 0.55 * wall.thickness_cm),
        echo=rng.uniform(0.1, 0.7),
        shadow=rng.uniform(0.05, 0.4) if cartilage else rng.uniform(0.75, 1),
        cartilage=cartilage,
    )


def _air(wall: Wall, linear: bool, rough: float, rng: np.random.Generator) -> Air:
    return Air(
        pleura=wall.echo + rng.uniform(0.08, 0.55),
        pulses=rng.uniform(0.8, 1.6),
        rough=rough,
        spread=rng.uniform(0.3, 0.9),
        haze=wall.echo * (rng.uniform(0.5, 1.3) if linear else rng.uniform(0.6, 1.8)),
        reach=rng.uniform(0.35, 1.6) if linear else rng.uniform(0.25, 1.1),
        mirror=rng.uniform(0.3, 0.85) if linear else rng.uniform(0.03, 0.5),
        bands=rng.uniform(0.06, 0.22) if linear else rng.uniform(0.03, 0.2),
        a_lines=rng.uniform(0.03, 0.2) if rng.random() < 0.4 else rng.uniform(0.2, 0.6),
        a_line_decay=rng.uniform(0.45, 0.85),
        enhancement=wall.echo * rng.uniform(0.7, 2.2),
        glints=wall.echo * rng.uniform(0.2, 0.9) * (rng.random() < 0.35),
    )


def _b_line(at: float, width: float, bright: float, linear: bool, rng: np.random.Generator) -> Line:
    return Line(
        at,
        width * rng.uniform(0.6, 1.6),
        bright * rng.triangular(0.65, 0.9, 2),
        kept=rng.triangular(0.15, 0.35, 0.95),
        flare=rng.uniform(1, 2) if linear else rng.uniform(0.7, 1.3),
    )


def _lesion(at: float, width: float, depth: float, wall: Wall, rng: np.random.Generator) -> Lesion:
    return Lesion(
        at,
        width,
        depth,
        echo=wall.echo * rng.uniform(0.3, 0.85 if depth < 1.5 else 1.25),
        wedge=rng.uniform(0, 0.8),
        lean=rng.normal(0, 0.3),
        torn=rng.uniform(0.1, 0.38),
        bronchograms=rng.uniform(0, 0.6) if depth < 1 else rng.uniform(0.25, 1),
    )


def _base(at: float, wall: Wall, room: float, rng: np.random.Generator) -> Base:
    return Base(
        at_cm=at,
        dome_cm=rng.uniform(1.5, 4.5),
        lean=rng.uniform(0, 0.85),
        spine_cm=max(room * rng.uniform(0.6, 1.15), 5),
        echo=wall.echo * rng.uniform(0.55, 1.25),
        spine_tilt=rng.normal(0.05, 0.25),
        diaphragm=rng.uniform(0.4, 1),
        kidney=rng.random() < 0.3,
    )


def _effusion(
    base: Base, room: float, half: float, wall: Wall, rng: np.random.Generator
) -> Effusion:
    depth = room * rng.uniform(0.08, 0.5)
    collapsed = rng.random() < 0.55
    layer = rng.random() < (0.15 if collapsed else 0.5)
    return Effusion(
        depth_cm=depth,
        slope=rng.normal(0.08, 0.22),
        tip_cm=half * 3
        if layer
        else min(
            half * rng.uniform(-0.2 if collapsed else -1.6, 1.3), base.at_cm - 0.4 * base.dome_cm
        ),
        taper=rng.uniform(0.5, 2) if collapsed else rng.uniform(1.5, 4),
        curl=rng.normal(0, 0.36) * depth if collapsed else rng.uniform(0.3, 2.5),
        collapsed_cm=collapsed * (rng.uniform(1.8, 7) + layer * half * 3),
        lung_echo=wall.echo * rng.uniform(0.6, 1.4),
        bronchograms=rng.uniform(0.1, 0.9),
        echo=wall.echo * (rng.uniform(0.15, 0.45) if rng.random() < 0.25 else rng.uniform(0, 0.12)),
        septa=rng.uniform(0.1, 0.4) * (rng.random() < 0.12),
    )
