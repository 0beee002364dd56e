import csv
from dataclasses import replace

import pytest

from lungline import Finding, load_models, score_files
from lungline.core.evaluation.training_overlap import KnownFile, TrainingOverlap
from lungline.core.inference.models import shipped_models
from lungline.core.store.library import Library
from lungline.core.tables.catalogue import read_catalogue
from tests.store.made import copy_of_model, video


def card_of(*checksums):
    return replace(shipped_models().bundle(Finding.B_LINES).card, trained_on=frozenset(checksums))


@pytest.fixture
def public():
    """Two public clips of one patient, and one of another."""
    first, *rest = read_catalogue()
    same = next(clip for clip in rest if clip.patient == first.patient)
    return first, same, next(clip for clip in rest if clip.patient != first.patient)


def test_a_patient_is_known_through_any_one_clip():
    clips = [KnownFile("a", "Ann"), KnownFile("b", "Ann"), KnownFile("c", "Ben")]
    assert list(map(TrainingOverlap(card_of("a"), clips).includes, clips)) == [True, True, False]


def test_clips_with_no_patient_are_not_one_patient():
    clips = [KnownFile("a"), KnownFile("b"), KnownFile("a", ""), KnownFile("c", "")]
    assert list(map(TrainingOverlap(card_of("a"), clips).includes, clips)) == [True, False] * 2


def test_without_a_checksum_or_a_card_nobody_can_tell():
    assert TrainingOverlap(card_of("a")).includes(KnownFile("", "Ann")) is None
    assert TrainingOverlap(None).includes(KnownFile("a", "Ann")) is None


def test_a_public_patient_is_known_under_any_name(public):
    learnt, same, _ = public
    clips = [KnownFile(same.sha256, "Ann"), KnownFile("b", "Ann")]
    assert all(map(TrainingOverlap(card_of(learnt.sha256), clips).includes, clips))


def test_the_library_ties_patients_and_replays_to_a_training_file(private_home):
    library = Library.open()

    def add(seed, **known):
        return library.clips.add(video(seed), f"{seed}.mp4", **known).clip

    learnt, same, other = add(0, patient="Ann"), add(1, patient="Ann"), add(2, patient="Ben")
    replays = [add(seed, origin=clip.id) for seed, clip in enumerate((learnt, same, other), 3)]
    of_a_deleted_file, its_patient = add(6, origin="gone", patient="Cy"), add(7, patient="Cy")
    overlap = TrainingOverlap(card_of(learnt.id, "gone"), library=library.clips)
    assert list(map(overlap.includes, [learnt, same, other, *replays])) == [True, True, False] * 2
    assert overlap.includes(of_a_deleted_file) and overlap.includes(its_patient)


def test_results_mark_the_other_clips_of_a_training_patient(public, public_data, tmp_path):
    bundle, learnt = shipped_models().bundle(Finding.B_LINES), frozenset([public[0].sha256])
    models = load_models(copy_of_model(bundle, tmp_path / "model", trained_on=learnt))
    files = [public_data / clip.file for clip in public[1:]]
    score_files(files, tmp_path / "results.csv", models=models, jobs=1)
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as results:
        assert [row["b_lines_trained_on"] for row in csv.DictReader(results)] == ["1", "0"]
