"""A second look at a negative clip, for a consolidation that shows only between breaths."""

from collections.abc import Iterable

from .boxes import BoxLabel, Detection, Track, link_boxes
from .findings import Finding
from .operating_point import OperatingPoint
from .trace import Trace

# A frame that is linked to a positive one counts if it reaches this share of t.
SUPPORT = 0.5


def linked_track(trace: Trace, boxes: Iterable[Detection], point: OperatingPoint) -> Track | None:
    """The longest track that has a positive frame, and τ frames in all however far apart.

    Staying in one place is evidence of its own, so weaker frames count toward τ here.
    """
    p, needed = trace.p, int(Finding.CONSOLIDATION.rule.frames_needed(trace, point.tau))
    supporting = [
        box
        for box in boxes
        if box.label is BoxLabel.CONSOLIDATION
        and p[box.frame] >= SUPPORT * point.t
        and not trace.repeat[box.frame]
    ]
    tracks = [
        track
        for track in link_boxes(supporting, trace.time_s.tolist())
        if len(track.detections) >= needed and any(p[d.frame] >= point.t for d in track.detections)
    ]
    return max(tracks, key=lambda track: len(track.detections), default=None)
