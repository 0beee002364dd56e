"""Boxes in the COCO format, for exchange with labelling tools and for retraining.

A COCO image is one frame: `file_name` names the clip or still, and the extra key `frame` (from 0,
the default) the frame in it. `sha256`, `patient` and `labelled_by` are optional extras too.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.errors import LunglineError

CATEGORY_IDS = {label: number for number, label in enumerate(BoxLabel, start=1)}


@dataclass(frozen=True, slots=True)
class BoxedFrame:
    """A frame that someone has looked at, with all its boxes. `size` is (width, height)."""

    file: str
    frame: int
    size: tuple[int, int]
    detections: tuple[Detection, ...]
    sha256: str | None = None
    patient: str | None = None
    labelled_by: str | None = None

    def __post_init__(self) -> None:
        if self.frame < 0 or any(found.frame != self.frame for found in self.detections):
            raise ValueError(f"The boxes of {self.file} are not all on frame {self.frame}")

    def boxes(self, label: BoxLabel) -> list[Box]:
        return [found.box for found in self.detections if found.label == label]


def coco_json(frames: Iterable[BoxedFrame], *, description: str) -> str:
    """The text of a COCO file, one record a line so that changes to it can be reviewed."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, frame in enumerate(frames, start=1):
        images.append({"id": image_id, **_image(frame)})
        for found in frame.detections:
            ids = {"id": len(annotations) + 1, "image_id": image_id}
            annotations.append(ids | _annotation(found, frame.size))
    categories = [{"id": number, "name": label.value} for label, number in CATEGORY_IDS.items()]
    sections = [f'"info": {json.dumps({"description": description})}']
    for name, records in {
        "categories": categories,
        "images": images,
        "annotations": annotations,
    }.items():
        sections.append(f'"{name}": [\n' + ",\n".join(map(json.dumps, records)) + "\n]")
    return "{\n" + ",\n".join(sections) + "\n}\n"


def read_coco(path: Path) -> list[BoxedFrame]:
    """Read a COCO file. Other categories than ours are passed over; boxes are cut to the frame."""
    try:
        coco = json.loads(path.read_text(encoding="utf-8-sig"))
        labels = _labels(coco["categories"])
        annotations = defaultdict(list)
        for annotation in coco["annotations"]:
            if annotation["category_id"] in labels:
                annotations[annotation["image_id"]].append(annotation)
        frames = [
            _frame(image, annotations.pop(image["id"], []), labels) for image in coco["images"]
        ]
        if annotations:
            raise ValueError(
                f"a box refers to image {next(iter(annotations))}, which is not listed"
            )
    except KeyError as error:
        raise LunglineError(f"{path.name} is not a COCO file: {error} is missing.") from error
    except (OSError, ValueError, TypeError, AttributeError, OverflowError) as error:
        raise LunglineError(f"Cannot read boxes from {path.name}: {error}.") from error
    return frames


def _image(frame: BoxedFrame) -> dict[str, Any]:
    width, height = frame.size
    extras = {"sha256": frame.sha256, "patient": frame.patient, "labelled_by": frame.labelled_by}
    known = {key: value for key, value in extras.items() if value}
    return {"file_name": frame.file, "frame": frame.frame, "width": width, "height": height} | known


def _annotation(found: Detection, size: tuple[int, int]) -> dict[str, Any]:
    x0, y0, x1, y1 = found.box.in_pixels(size)
    return {
        "category_id": CATEGORY_IDS[found.label],
        "bbox": [round(value, 2) for value in (x0, y0, x1 - x0, y1 - y0)],
        "area": round((x1 - x0) * (y1 - y0), 2),
        "iscrowd": 0,
    } | ({"score": round(found.confidence, 4)} if found.confidence < 1 else {})


def _labels(categories: list[dict[str, Any]]) -> dict[int, BoxLabel]:
    ours = {label.value: label for label in BoxLabel}
    names = {c["id"]: c["name"].strip().lower().replace(" ", "_") for c in categories}
    labels = {number: ours[name] for number, name in names.items() if name in ours}
    if not labels:
        raise ValueError(f"it has no category named {' or '.join(ours)}")
    return labels


def _frame(
    image: dict[str, Any], annotations: list[dict[str, Any]], labels: dict[int, BoxLabel]
) -> BoxedFrame:
    width, height, index = int(image["width"]), int(image["height"]), int(image.get("frame", 0))
    if min(width, height) <= 0:
        raise ValueError(f"image {image['id']} has no size")
    detections = []
    for annotation in annotations:
        x, y, w, h = annotation["bbox"]
        box = Box.clipped(x / width, y / height, (x + w) / width, (y + h) / height)
        if box is None:
            raise ValueError(f"a box on image {image['id']} is empty or lies outside it")
        label = labels[annotation["category_id"]]
        detections.append(Detection(index, label, box, annotation.get("score", 1.0)))
    extras = {
        key: str(image[key]) for key in ("sha256", "patient", "labelled_by") if image.get(key)
    }
    return BoxedFrame(str(image["file_name"]), index, (width, height), tuple(detections), **extras)
