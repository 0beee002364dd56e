"""The clip under review, with everything the page needs to show it."""

from dataclasses import dataclass

from lungline.core.inference.analyser import Progress
from lungline.core.inference.analysis import Analysis
from lungline.core.media.beam import Beam
from lungline.core.simulation.phantom import simulate
from lungline.core.store.clips import ClipRecord
from lungline.pages.components.common.resources import library, models
from lungline.pages.components.common.simulated import simulated_analysis, simulated_source
from lungline.pages.components.player.source import PlayerSource, library_source


@dataclass(frozen=True)
class OpenClip:
    """`record` is None for the built-in simulated clip, which the library does not hold.

    `models_key` and `mask`, a clinician's correction, are what the analysis was made with.
    """

    source: PlayerSource
    analysis: Analysis
    models_key: str
    record: ClipRecord | None = None
    mask: Beam | None = None

    def is_current(self) -> bool:
        """False once the models or the mask have changed, or the clip is gone, in any tab."""
        if self.models_key != models().key:
            return False
        return self.record is None or (
            library().clips.find(self.record.id) is not None
            and library().corrections.mask(self.record.id) == self.mask
        )


def open_case(record: ClipRecord | None, progress: Progress | None = None) -> OpenClip:
    """Analyse the clip, unless that has been done before."""
    chosen = models()
    if record is None:
        clip = simulate()
        return OpenClip(simulated_source(clip), simulated_analysis(clip, chosen), chosen.key)
    source, mask = library_source(record.id), library().corrections.mask(record.id)
    analysis = library().analyses.get(record.id, chosen, progress, source.recording)
    return OpenClip(source, analysis, chosen.key, record, mask)
