import csv
import json

import pytest

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.errors import LunglineError
from lungline.core.paths import SHIPPED_DATA
from lungline.core.tables.coco import BoxedFrame, coco_json, read_coco

LESION = Detection(7, BoxLabel.CONSOLIDATION, Box(0.25, 0.5, 0.75, 1), 0.8)
FRAMES = [
    BoxedFrame('肺 "1".mp4', 7, (200, 100), (LESION,), "ab", "p1", "model"),
    BoxedFrame("clear.png", 0, (64, 64), ()),
]


def saved(tmp_path, change=lambda coco: None):
    coco = json.loads(coco_json(FRAMES, description="Test"))
    change(coco)
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    return tmp_path / "boxes.json"


def test_boxes_are_written_as_corner_and_size_in_pixels():
    (annotation,) = json.loads(coco_json(FRAMES, description=""))["annotations"]
    assert (annotation["bbox"], annotation["area"]) == ([50, 50, 100, 50], 5000)


def test_frames_come_back_as_they_were_written(tmp_path):
    assert read_coco(saved(tmp_path)) == FRAMES


def test_another_tools_categories_are_matched_by_name(tmp_path):
    def renumber(coco):
        coco["categories"] = [{"id": 1, "name": "Pleural line"}, {"id": 2, "name": "rib"}]
        coco["annotations"].append({"image_id": 1, "category_id": 2, "bbox": [0, 0, 5, 5]})

    (found,) = read_coco(saved(tmp_path, renumber))[0].detections
    assert found.label is BoxLabel.PLEURAL_LINE


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda coco: coco.pop("images"), "'images' is missing"),
        (lambda coco: coco.update(categories=[{"id": 1, "name": "cat"}]), "no category named"),
        (lambda coco: coco["images"][0].update(width=0), "has no size"),
        (lambda coco: coco["images"][0].update(frame=-1), "count from 0"),
        (lambda coco: coco["annotations"][0].update(bbox=[300, 0, 9, 9]), "outside"),
        (lambda coco: coco["annotations"][0].update(bbox="wide"), "Cannot read"),
        (lambda coco: coco["annotations"][0].update(image_id=9), "image 9"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, change, cause):
    with pytest.raises(LunglineError, match=cause) as refusal:
        read_coco(saved(tmp_path, change))
    assert "boxes.json" in str(refusal.value)


def test_the_shipped_boxes_are_marked_model_labelled_and_agree_with_the_catalogue():
    with (SHIPPED_DATA / "catalogue.csv").open(encoding="utf-8") as file:
        rows = {row["sha256"]: row for row in csv.DictReader(file)}
    frames = read_coco(SHIPPED_DATA / "boxes.json")
    lesions = [frame for frame in frames if frame.boxes(BoxLabel.CONSOLIDATION)]
    assert len(lesions) >= 100
    assert all(rows[frame.sha256]["consolidation"] != "0" for frame in lesions)
    for frame in frames:
        row = rows[frame.sha256]
        assert (frame.file, frame.patient, frame.labelled_by) == (
            row["file"],
            row["patient"],
            "model",
        )
