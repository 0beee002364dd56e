import csv
import io
import json
from dataclasses import replace

import pytest

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.clinical.findings import Finding
from lungline.core.store.readings import Grade, Reading
from lungline.core.tables.csv_writer import table_bytes
from lungline.core.tables.labels import read_labels
from lungline.core.workflows import exports
from lungline.core.workflows.labelling import apply_labels
from tests.store.made import SIDE, still

B_LINES = Finding.B_LINES


@pytest.fixture
def ids(library):
    names = ["p1/L1.png", "p2/L1.png", "Other.png"]
    return [library.add_file(still(seed), name).id for seed, name in enumerate(names)]


@pytest.fixture
def apply(library, tmp_path):
    def apply(content, reader="Ada"):
        path = tmp_path / "labels.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return apply_labels(library, read_labels(path), reader)

    return apply


def test_a_table_gives_labels_patients_and_columns_and_lists_the_rest(library, ids, apply):
    applied = apply("file;b_lines;patient;ward\np1/L1;B;P1;ICU\n other ;no;;\nlost.png;1;;\n")
    assert library.readings.labels(B_LINES, "Ada") == {ids[0]: True, ids[2]: False}
    assert library.clips.get(ids[0]).patient == "P1"
    assert library.clips.attributes() == {ids[0]: {"ward": "ICU"}}
    assert [problem.file for problem in applied.problems] == ["lost.png"]


@pytest.mark.parametrize("name", ["L1.png", "L1"])
def test_a_name_that_two_clips_share_labels_neither(library, ids, apply, name):
    (problem,) = apply(f"file,b_lines\n{name},1\n").problems
    assert "fits 2 clips" in problem.cause
    assert library.readings.all() == []


def test_the_same_table_twice_adds_no_history(library, ids, apply):
    assert [apply("file,b_lines\nOther,1\n").changed for _ in range(2)] == [1, 0]
    assert len(library.readings.all()) == 1


def test_a_table_about_one_finding_keeps_what_the_reader_said_of_the_other(library, ids, apply):
    own = Reading(ids[2], "Ada", True, Grade.SEVERE, note="mine", blinded=True)
    library.readings.add(own)
    apply("file,consolidation\nOther,yes\n")
    assert library.readings.history(ids[2]) == [replace(own, consolidation=True, blinded=None), own]


def test_a_doubtful_label_is_counted_and_left_open(library, ids, apply):
    assert apply("file,b_lines,doubtful\nOther,0,1\n").doubtful == 1
    assert library.readings.labels(B_LINES) == {}


def test_exported_labels_name_real_files_read_back_and_omit_simulated_clips(library, ids, apply):
    phantom = library.add_file(still(9), "phantom.png", simulated=True)
    for clip_id, b_lines in [(ids[0], True), (ids[1], False), (phantom.id, True)]:
        library.readings.add(Reading(clip_id, "Ada", b_lines))
    rows = list(exports.label_rows(library))
    assert all((library.files.folder / row["file"]).exists() for row in rows)
    assert apply(table_bytes(exports.LABEL_COLUMNS, rows), "Copy").problems == ()
    assert library.readings.labels(B_LINES, "Copy") == {ids[0]: True, ids[1]: False}
    assert library.readings.labels(Finding.CONSOLIDATION, "Copy") == {}


def test_exported_readings_keep_history_and_cannot_be_formulas(library, ids):
    library.readings.add(Reading(ids[2], "Ada", True, Grade.MILD, note="=1+1", blinded=True))
    library.readings.add(Reading(ids[2], "Ada", False, blinded=False))
    text = table_bytes(exports.READING_COLUMNS, exports.reading_rows(library)).decode("utf-8-sig")
    rows = [(r["grade"], r["blinded"], r["note"]) for r in csv.DictReader(io.StringIO(text))]
    assert rows == [("mild", "1", "'=1+1"), ("", "0", "")]


def test_boxes_export_in_pixels_with_their_reviewer(library, ids):
    box = Detection(0, BoxLabel.CONSOLIDATION, Box(0.25, 0.5, 0.5, 1))
    library.corrections.set_boxes(ids[0], 0, [box], "Ada")
    coco = json.loads(exports.boxes_as_coco(library))
    assert [(i["sha256"], i["labelled_by"]) for i in coco["images"]] == [(ids[0], "Ada")]
    assert coco["annotations"][0]["bbox"] == [SIDE / 4, SIDE / 2, SIDE / 4, SIDE / 2]


def test_another_patients_table_labels_nothing_unless_the_clips_have_moved(library, tmp_path):
    clip = library.add_file(still(), "p1/L1.png", patient="P1")
    (path := tmp_path / "p2.csv").write_text("file,b_lines,patient\np2/L1.png,1,P2\n")
    applied = apply_labels(library, read_labels(path), "Ada")
    assert (applied.matched, applied.may_have_moved) == (0, True)
    assert (library.readings.all(), library.clips.get(clip.id).patient) == ([], "P1")
    apply_labels(library, read_labels(path), "Ada", moved=True)
    assert library.readings.labels(B_LINES) == {clip.id: True}


@pytest.mark.parametrize("stored", ["L1.png", "p1/L1.png", "p1.zip/L1.png", "all.zip/p1/L1.png"])
def test_a_longer_path_to_the_same_folder_matches(library, apply, stored):
    library.add_file(still(), stored)
    assert apply("file,b_lines\nC:\\scans\\p1\\L1.png,1\n").matched == 1


def test_a_row_for_other_bytes_does_not_label_a_clip_of_the_same_name(library, ids, apply):
    (problem,) = apply(f"file,b_lines,sha256\nOther.png,1,{'0' * 64}\n").problems
    assert "another checksum" in problem.cause
    assert library.readings.all() == []


def test_doubt_in_a_consolidation_table_spares_the_b_line_label_and_the_note(library, ids, apply):
    library.readings.add(Reading(ids[2], "Ada", True, consolidation=True, note="mine"))
    apply("file,consolidation,doubtful\nOther,0,1\n")
    latest = library.readings.latest(ids[2], "Ada")
    assert (latest.b_lines, latest.consolidation) == (True, None)
    assert latest.note.startswith("mine ")
