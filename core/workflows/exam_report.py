"""A stored exam, with what the models say about each of its clips."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from lungline.core.clinical.exam import Exam
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.clinical.zones import Zone
from lungline.core.evaluation.training_overlap import ModelsOverlap
from lungline.core.inference.assessment import assess
from lungline.core.inference.models import Models
from lungline.core.media.errors import MediaError
from lungline.core.reports.exam.content import Report, ReportedClip
from lungline.core.store.library import Library


def exam_report(
    library: Library,
    exam: Exam,
    models: Models,
    points: Mapping[Finding, OperatingPoint],
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """`progress` hears of the clips that are analysed now, for the first time."""
    foreign = library.exams.foreign_clips(exam)
    overlap = ModelsOverlap(models, library=library.clips)

    def reported(position: int, zone: Zone) -> ReportedClip:
        clip, path = library.clips.get(exam.clips[zone]), library.clip_path(exam.clips[zone])
        model, error = None, ""
        analysis = library.analyses.stored(clip.id, models.key)
        try:
            if not path.exists():
                raise MediaError(f"{clip.name}: its file is missing. Add the clip again.")
            if analysis is None:
                if progress:
                    progress(position, len(exam.clips))
                analysis = library.analysis(clip.id, models)
            model = assess(analysis, points, override=bool(library.corrections.override(clip.id)))
        except MediaError as failure:
            error = str(failure)
        patient = foreign.get(clip.id, exam.patient)
        return ReportedClip(
            clip.name,
            path,
            clip.id,
            model,
            error,
            zone=zone,
            reading=exam.readings.get(zone),
            patient=patient,
            simulated=clip.simulated,
            origin=clip.origin,
            known_to=overlap.findings(replace(clip, patient=patient)),
            clinician_boxes=library.corrections.boxes(clip.id),
        )

    clips = [reported(position, zone) for position, zone in enumerate(exam.clips)]
    return Report(clips, models, points, exam.patient, exam.protocol, exam)
