"""The library's labels, readings and boxes, in the forms that training and spreadsheets read."""

from collections.abc import Iterator
from dataclasses import asdict

from lungline.core.clinical.findings import MODELLED
from lungline.core.media.clip import open_clip
from lungline.core.store.library import Library
from lungline.core.tables.catalogue import is_doubtful_negative
from lungline.core.tables.coco import BoxedFrame, coco_json
from lungline.core.tables.csv_writer import Row

_GROUPS = ("dataset", "site", "probe")
LABEL_COLUMNS = ("file", "patient", *MODELLED, "doubtful", *_GROUPS, "original_name", "sha256")
READING_COLUMNS = (
    *("clip", "patient", "simulated", "reader", "read_at", "blinded", "b_lines", "grade"),
    *("heterogeneous", "consolidation", "effusion", "inadequate", "note", "clip_id"),
)
_DESCRIPTION = "Boxes reviewed in a Lungline library"
# How every export of boxes begins, and no other COCO file.
BOXES_START = coco_json([], description=_DESCRIPTION).partition(",\n")[0].encode()


def label_rows(library: Library, reader: str | None = None) -> Iterator[Row]:
    """A row for each labelled, real clip. `file` is its name in the library's clips folder."""
    labels = {finding: library.readings.labels(finding, reader) for finding in MODELLED}
    attributes = library.clips.attributes()
    for clip in library.clips.all():
        own = {
            finding: labels[finding][clip.id] for finding in MODELLED if clip.id in labels[finding]
        }
        if own and not clip.simulated:
            yield {
                **attributes.get(clip.id, {}),
                **{finding.key: own.get(finding) for finding in MODELLED},
                "file": clip.file,
                "patient": clip.patient,
                "doubtful": any(is_doubtful_negative(clip.id, *label) for label in own.items()),
                "original_name": clip.name,
                "sha256": clip.id,
            }


def reading_rows(library: Library) -> Iterator[Row]:
    """Every reading ever made, oldest first."""
    readings = library.readings.all()
    clips = {clip.id: clip for clip in library.clips.all()}
    for reading in reversed(readings):
        if clip := clips.get(reading.clip_id):
            about = {"clip": clip.name, "patient": clip.patient, "simulated": clip.simulated}
            yield {**asdict(reading), **about, "read_at": reading.read_at.isoformat()}


def boxes_as_coco(library: Library) -> str:
    """The frames of real clips whose boxes a clinician has reviewed."""
    frames = []
    for clip in map(library.clips.get, library.corrections.clips_with_boxes()):
        if clip.simulated:
            continue
        with open_clip(library.clip_path(clip.id), clip.name) as opened:
            height, width = next(opened.frames()).pixels.shape[:2]
        reviewers = library.corrections.box_reviewers(clip.id)
        frames += [
            BoxedFrame(
                clip.file, i, (width, height), boxes, clip.id, clip.patient, reviewers.get(i)
            )
            for i, boxes in library.corrections.boxes(clip.id).items()
        ]
    return coco_json(frames, description=_DESCRIPTION)
