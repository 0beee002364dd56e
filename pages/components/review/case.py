"""The clip under review, with everything the page needs to show it."""

from typing import NamedTuple

from lungline.core.inference.analyser import Progress
from lungline.core.simulation.phantom import simulate
from lungline.core.workflows.door import ClipRecord
from lungline.core.workflows.door.clips import ClipView
from lungline.pages.components.common.resources import door, models
from lungline.pages.components.common.simulated import simulated_analysis, simulated_source
from lungline.pages.components.player.source import PlayerSource, library_source


class OpenClip(NamedTuple):
    source: PlayerSource
    view: ClipView


def open_case(record: ClipRecord | None, progress: Progress | None = None) -> OpenClip:
    """Analyse the clip, unless that has been done before. None is the built-in simulated clip."""
    if record is None:
        clip = simulate()
        return OpenClip(simulated_source(clip), ClipView(simulated_analysis(clip, models())))
    source = library_source(record.id)
    return OpenClip(source, door().clips.view(record.id, progress, source.recording))
