"""What the viewer did in the player, as validated types."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.inference.analysis import Analysis
from lungline.core.media.beam import Beam

from .source import PlayerSource


@dataclass(frozen=True)
class Edits:
    """`boxes` maps a frame to all its boxes, or to None to go back to the model's.

    When `mask_changed`, `mask` is the corrected beam, or None to find it automatically.
    """

    boxes: dict[int, list[Detection] | None] = field(default_factory=dict)
    mask_changed: bool = False
    mask: Beam | None = None


def edits(key: str, source: PlayerSource, analysis: Analysis) -> Edits:
    """The edits that caused this rerun. Call it before `player`, so that it shows their result."""
    frames = received(key, "boxes", source).get("frames", {})
    boxes = {
        frame: None if drawn is None else _detections(frame, drawn)
        for frame, drawn in zip(map(int, frames), frames.values(), strict=True)
        if 0 <= frame < len(analysis)
    }
    if mask := received(key, "mask", source):
        return Edits(boxes, True, mask["shape"] and beam_from(mask["shape"], source, analysis))
    return Edits(boxes)


def received(key: str, name: str, source: PlayerSource) -> dict[str, Any]:
    """One of the browser's events or requests, unless it was about another clip."""
    value = st.session_state.get(key, {}).get(name) or {}
    return value if value.get("source") == source.id else {}


def beam_from(shape: dict[str, Any], source: PlayerSource, analysis: Analysis) -> Beam:
    """The beam that the mask tool's handles describe."""
    size = picture_size(source, analysis)
    window = np.multiply(shape["window"], size * 2).tolist()
    return Beam.from_corners(size, np.multiply(shape["corners"], size), window)


def picture_size(
    source: PlayerSource, analysis: Analysis | None, frame: int = 0
) -> tuple[int, int]:
    beam = analysis.beam_at(frame) if analysis else None
    return beam.size if beam else source.playable().size


def _detections(frame: int, drawn: list[dict[str, Any]]) -> list[Detection]:
    boxes = ((BoxLabel(each["label"]), Box.clipped(*each["edges"])) for each in drawn)
    return [Detection(frame, label, box) for label, box in boxes if box]
