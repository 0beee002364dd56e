import math

import pytest

from lungline.core.clinical.findings import Finding
from lungline.core.errors import LunglineError
from lungline.core.evaluation.agreement import agreement
from lungline.core.store.readings import Grade, Reading, insert_readings
from tests.store.made import insert_clip, still

B_LINES = Finding.B_LINES


@pytest.fixture
def clip_id(library):
    return library.add_file(still(), "a.png").id


def test_a_new_reading_takes_over_and_the_old_one_is_kept_whole(library, clip_id):
    first = Reading(clip_id, "Ada", True, Grade.MILD, True, False, True, note="é\n=1", blinded=True)
    second = Reading(clip_id, "Ada", b_lines=False, blinded=False)
    for reading in (first, second):
        library.readings.add(reading)
    assert library.readings.history(clip_id) == [second, first]
    assert library.readings.history(clip_id)[1].read_at == first.read_at
    assert library.readings.current(clip_id) == [second]
    assert first.summary == "B-lines (mild, heterogeneous), effusion"


def test_the_label_is_the_chosen_readers_or_else_the_latest_given(library, clip_id):
    library.readings.add(Reading(clip_id, "Ada", b_lines=True))
    library.readings.add(Reading(clip_id, "Ben", b_lines=False))
    library.readings.add(Reading(clip_id, "Cy", note="only a note"))
    assert library.readings.labels(B_LINES) == {clip_id: False}
    assert library.readings.labels(B_LINES, "Ada") == {clip_id: True}
    assert library.readings.labels(B_LINES, "Cy") == {}
    assert library.readings.labels(Finding.CONSOLIDATION) == {}


def test_an_inadequate_clip_loses_its_label(library, clip_id):
    library.readings.add(Reading(clip_id, "Ada", b_lines=False))
    library.readings.add(Reading(clip_id, "Ben", inadequate=True))
    assert library.readings.labels(B_LINES) == {}


@pytest.mark.parametrize(
    "fields",
    [
        {"reader": " "},
        {"b_lines": False, "grade": Grade.MILD},
        {"heterogeneous": True},
        {"inadequate": True, "b_lines": False},
    ],
)
def test_a_reading_that_contradicts_itself_or_has_no_reader_is_refused(fields):
    with pytest.raises(LunglineError):
        Reading(**{"clip_id": "x", "reader": "Ada", **fields})


def test_kappa_is_over_the_clips_that_both_labelled(library):
    # Observed agreement 0.7 against 0.5 by chance, so kappa is 0.4.
    pairs = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    with library.database.write() as db:
        for i, (ada, ben) in enumerate([*pairs, (True, None), (None, False)]):
            clip_id = insert_clip(db, str(i))
            insert_readings(db, [Reading(clip_id, "Ada", ada, blinded=True)])
            insert_readings(db, [Reading(clip_id, "Ben", ben, blinded=i < 7)])
    found = agreement(library.readings, B_LINES, "Ada", "Ben")
    assert found.kappa == pytest.approx(0.4)
    assert (found.clips, len(found.disputed), found.table[True, False]) == (50, 15, 5)
    assert found.blinded == 7
    assert math.isnan(agreement(library.readings, Finding.CONSOLIDATION, "Ada", "Ben").kappa)
