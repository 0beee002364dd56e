import csv

import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from lungline import score_files
from lungline.core.media.discovery import find_clips
from lungline.core.media.series import as_one_file, join_series
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene
from tests.media.making import dicom, difference, read, save, scan


def as_dicom(folder, pictures, step_s=None):
    """Named out of order, as files named by their UIDs are."""
    series = uid.generate_uid()
    for index, pixels in enumerate(pictures):
        still = dicom(pixels[..., 0], "MONOCHROME2", SeriesInstanceUID=series)
        still.InstanceNumber = index + 1
        if step_s:
            minutes, seconds = divmod(index * step_s, 60)
            still.ContentTime = f"12{minutes:02.0f}{seconds:06.3f}"
        save(still, folder / f"{index * 7919 % 1000}")


def as_images(folder, pictures):
    for index, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"frame {index + 1}.png")


def found_in(folder):
    return list(join_series(find_clips([folder])))


@pytest.mark.parametrize(
    ("write", "fps"), [(as_images, None), (as_dicom, None), (lambda *a: as_dicom(*a, 0.1), 10)]
)
def test_a_file_for_each_frame_is_one_clip(tmp_path, write, fps):
    write(tmp_path, scan())
    (found,) = found_in(tmp_path)
    with as_one_file(found) as path:
        clip, frames = read(path)
    assert difference(frames, scan()) == 0
    assert (clip.info.fps, clip.info.is_still) == (pytest.approx(fps), False)
    assert not path.exists()


@pytest.mark.parametrize("write", [as_images, as_dicom])
def test_stills_of_different_zones_stay_apart(public_data, tmp_path, write):
    clips = sorted(public_data.glob("blues/patient_1[01]_*"))
    write(tmp_path, [read(clip)[1][0].pixels for clip in clips])
    assert [found.frames for found in found_in(tmp_path)] == [()] * len(clips)


def test_stills_taken_seconds_apart_stay_apart(tmp_path):
    as_dicom(tmp_path, scan(), step_s=4)
    assert len(found_in(tmp_path)) == len(scan())


def test_two_recordings_numbered_straight_on_are_two_clips(tmp_path):
    as_images(tmp_path, np.concatenate([scan(), scan(14)[:, ::-1]]))
    assert sorted(len(found.frames) for found in found_in(tmp_path)) == [12, 14]


def test_a_series_gets_one_row_by_its_folder_or_its_files(tmp_path):
    (folder := tmp_path / "series").mkdir()
    clip = simulate(Scene(b_lines=3, in_view=1, duration_s=1))
    as_dicom(folder, pictures := [frame.pixels for frame in clip.frames()])
    for number, given in enumerate([folder, sorted(folder.iterdir())]):
        score_files(given, out := tmp_path / f"{number}.csv", jobs=1)
        (row,) = csv.DictReader(out.read_text("utf-8-sig").splitlines())
        assert (row["frames"], row["b_lines"]) == (str(len(pictures)), "1")
