import csv

from lungline.core.tables.catalogue import CATALOGUE, CREDITS, read_catalogue, sample


def test_every_clip_has_a_credit_a_licence_a_pinned_address_and_its_own_checksum():
    clips = read_catalogue()
    assert len({clip.sha256 for clip in clips}) == len({clip.file for clip in clips}) == 413
    for clip in clips:
        assert clip.dataset in CREDITS
        assert clip.licence.startswith("CC BY")
        assert clip.url.startswith("https://")
        assert len(clip.url.split("/")[5]) == 40


def test_doubtful_clips_are_the_blues_negatives_with_high_severity():
    clips = read_catalogue()
    expected = [
        clip
        for clip in clips
        if clip.dataset == "covid-blues" and clip.b_lines is False and clip.severity >= 2
    ]
    assert [clip for clip in clips if clip.doubtful] == expected
    assert len(expected) == 23


def test_labels_and_checksums_are_the_publishers_and_their_notes_are_left_out(public_data):
    def rows(path):
        return list(csv.DictReader(path.read_text("utf-8").splitlines()))

    for ours, theirs in zip(rows(CATALOGUE), rows(public_data / "clips.csv"), strict=True):
        assert "notes" not in ours
        assert all(ours[key] == theirs[key] for key in theirs.keys() - {"notes", "patient"})


def test_the_sample_has_both_classes_and_no_patient_twice():
    few = sample(read_catalogue())
    assert len({clip.patient for clip in few}) == len(few) <= 24
    assert {True, False} <= {clip.b_lines for clip in few}
    assert any(clip.consolidation for clip in few)
    assert not any(clip.doubtful for clip in few)
