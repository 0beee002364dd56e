from datetime import datetime

import pytest

from lungline.core.clinical.exam import BLines, ZoneReading
from lungline.core.clinical.zones import Protocol
from lungline.core.errors import LunglineError
from lungline.core.store.library import Library
from tests.store.made import still, stored_bytes

R1, R2 = Protocol.EIGHT.zones[:2]
READING = ZoneReading("Dr Ẓāhir", BLines.MANY, False, True, False, 2, note="a private remark")


@pytest.fixture
def clips(library):
    return [library.add_file(still(seed), f"{seed}.png").id for seed in range(2)]


@pytest.fixture
def exam(library, clips):
    """R1 is confirmed."""
    exam = library.exams.create("Bed 4'; DROP TABLE exams", Protocol.EIGHT)
    library.exams.assign(exam.id, {R1: clips[0]})
    library.exams.confirm(exam.id, R1, clips[0], READING)
    return library.exams.get(exam.id)


def test_an_exam_outlasts_a_restart(library, exam, clips):
    (again,) = Library.open(library.home).exams.all()
    assert (again.patient, again.protocol) == ("Bed 4'; DROP TABLE exams", Protocol.EIGHT)
    assert (again.clips, again.readings) == ({R1: clips[0]}, {R1: READING})


def test_a_changed_clip_unconfirms_its_zone_and_the_same_clip_does_not(library, exam, clips):
    library.exams.assign(exam.id, {R1: clips[0]})
    assert library.exams.get(exam.id).readings == {R1: READING}
    library.exams.assign(exam.id, {R1: clips[1]})
    assert library.exams.get(exam.id).unconfirmed == {R1}


def test_a_clip_that_moves_leaves_its_old_zone_and_its_reading_behind(library, exam, clips):
    library.exams.assign(exam.id, {R2: clips[0]})
    moved = library.exams.get(exam.id)
    assert (moved.clips, moved.readings) == ({R2: clips[0]}, {})


def test_a_reading_of_a_clip_that_has_been_replaced_is_refused(library, exam, clips):
    library.exams.assign(exam.id, {R1: clips[1]})
    with pytest.raises(LunglineError, match="has changed"):
        library.exams.confirm(exam.id, R1, clips[0], READING)


def test_a_failed_assignment_changes_nothing(library, exam, clips):
    for wrong in ({R2: "no such clip"}, {Protocol.BLUE.zones[1]: clips[0]}):
        with pytest.raises(LunglineError):
            library.exams.assign(exam.id, {R1: clips[1]} | wrong)
    assert library.exams.get(exam.id) == exam


def test_deleting_a_clip_deletes_its_place_and_its_reading(library, exam, clips):
    assert b"a private remark" in stored_bytes(library.home)
    library.clips.delete([clips[0]])
    assert not library.exams.get(exam.id).clips
    assert b"a private remark" not in stored_bytes(library.home)


def test_deleting_an_exam_keeps_its_clips(library, exam):
    library.exams.delete(exam.id)
    assert library.clips.count() == 2
    assert b"a private remark" not in stored_bytes(library.home)
    with pytest.raises(LunglineError, match="no longer"):
        library.exams.get(exam.id)


def test_details_can_be_corrected_and_a_confirmation_withdrawn(library, exam):
    when = datetime(2026, 5, 4, 3, 2)
    library.exams.edit(exam.id, patient=" Bed  5 ", examined_at=when, note="supine")
    library.exams.withdraw(exam.id, R1)
    edited = library.exams.get(exam.id)
    assert (edited.patient, edited.examined_at, edited.note) == ("Bed 5", when, "supine")
    assert edited.unconfirmed == {R1}
    with pytest.raises(LunglineError, match="needs a patient"):
        library.exams.edit(exam.id, patient="", examined_at=when, note="")


def test_an_unfiled_clip_is_foreign_while_it_is_in_another_patients_exam(library, exam, clips):
    other = library.exams.create("Bed 9", Protocol.EIGHT)
    assert library.exams.foreign_clips(exam) == {}
    assert library.exams.foreign_clips(other) == {clips[0]: exam.patient}
    library.exams.assign(exam.id, {R1: None})
    library.clips.set_patient([clips[1]], "Bed 2")
    assert library.exams.foreign_clips(other) == {clips[1]: "Bed 2"}


@pytest.mark.parametrize(("refile", "owner"), [(False, "Bde 4"), (True, "Bed 4")])
def test_clips_follow_a_corrected_name_only_when_asked(library, exam, clips, refile, owner):
    library.clips.set_patient(clips, "Bde 4")
    library.exams.edit(
        exam.id, patient="Bed 4", examined_at=exam.examined_at, note="", refile=refile
    )
    assert [library.clips.get(clip).patient for clip in clips] == [owner, "Bde 4"]
