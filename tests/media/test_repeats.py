import cv2
import numpy as np
import pytest

from lungline.core.media.repeats import RepeatDetector
from tests.media.making import read, scan, write_clip

# A 15 fps scanner recorded at 25 fps.
CADENCE = np.arange(30) * 3 // 5
REPEATED = [False, *(np.diff(CADENCE) == 0)]


def flags(pictures):
    detector = RepeatDetector()
    return [detector.is_repeat(np.ascontiguousarray(p), i / 25) for i, p in enumerate(pictures)]


def flags_of(path):
    return [frame.repeat for frame in read(path)[1]]


def on_a_screen(pixels, second=0):
    screen = np.full((360, 640, 3), 200, np.uint8)
    screen[100:220, 240:400] = pixels
    return cv2.putText(screen, f"14:02:{second:02}", (500, 30), 0, 0.7, (0, 0, 0), 2)


@pytest.mark.parametrize(
    "encoding", [{"options": {"crf": "24"}}, {"codec": "mpeg4"}, {"codec": "libvpx"}]
)
def test_repeats_are_found_after_compression(tmp_path, encoding):
    assert flags_of(write_clip(tmp_path / "a.mkv", scan(18)[CADENCE], **encoding)) == REPEATED


@pytest.mark.parametrize("gain", [0.3, 1.3])
@pytest.mark.parametrize("zoom", [0.6, 3])
def test_gain_size_and_capture_noise_do_not_change_the_flags(gain, zoom):
    rng = np.random.default_rng(0)
    pictures = [cv2.resize(pixels, None, fx=zoom, fy=zoom) for pixels in scan(18)[CADENCE]]
    noisy = [(gain * (p + rng.normal(0, 1, p.shape))).clip(0, 255) for p in pictures]
    assert flags(pixels.astype(np.uint8) for pixels in noisy) == REPEATED


def flickering(steps):
    """One picture whose brightness goes up and down by these shares."""
    gains = np.cumprod([1 + step * (-1) ** i for i, step in enumerate([0, *steps])])
    return [(gain * scan()[0]).astype(np.uint8) for gain in gains]


@pytest.mark.parametrize(("drawn", "recorded"), [(20, 60), (25, 60), (30, 60), (25, 30), (25, 25)])
@pytest.mark.parametrize("name", ["patient_12_L3", "patient_15_L1"])
def test_a_faster_recording_keeps_the_scanners_count(public_data, tmp_path, name, drawn, recorded):
    true = [frame.pixels for frame in read(public_data / "blues" / f"{name}.mp4")[1][:60]]
    shown = [true[i * drawn // recorded] for i in range(len(true) * recorded // drawn)]
    path = write_clip(tmp_path / "a.mp4", shown, fps=recorded, options={"crf": "23"})
    assert flags_of(path).count(False) == pytest.approx(len(true), rel=0.1)


def test_quiet_frames_out_of_any_beat_are_not_repeats():
    assert not any(flags(flickering(np.random.default_rng(0).choice([0.05, 0.016], 40))))


def test_a_frozen_scanner_is_frozen_despite_its_clock_and_key_frames(tmp_path):
    screens = [on_a_screen(scan()[0], second) for second in range(40)]
    path = write_clip(tmp_path / "a.mp4", screens, options={"crf": "26", "g": "12"})
    assert flags_of(path) == [False] + [True] * 39


def test_a_small_scan_on_a_bright_still_screen_is_moving():
    assert not any(flags(map(on_a_screen, scan())))


def test_only_the_frozen_stretch_is_flagged():
    order = [0, 1, 2, *[3] * 20, 4, 5, 6]
    assert flags(scan()[order]) == [False] * 4 + [True] * 19 + [False] * 3


def test_a_creeping_picture_is_not_frozen_for_ever():
    blends = [cv2.addWeighted(scan()[0], 1 - s, scan()[5], s, 0) for s in np.linspace(0, 1, 120)]
    assert flags(blends).count(False) >= 3


def test_a_picture_of_another_size_is_new():
    assert flags([scan()[0], cv2.resize(scan()[0], (320, 240))]) == [False, False]


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("pocus/Cov-Atlas-pleural.mp4", 0.55, 0.62),  # 10 fps played at 24
        ("pocus/Cov_combatting_Image3.mp4", 0.26, 0.31),  # two in every seven
        ("pocus/Reg-NormalLungs.mp4", 0.55, 0.62),  # heavily compressed
        ("pocus/Reg_Image_182340_crop.mp4", 0, 0.03),  # the quietest lung clip
        ("pocus/Cov-Atlas-Day+3.gif", 0, 0),
        ("blues/patient_48_R1.mp4", 0, 0.02),
    ],
)
def test_real_clips(public_data, name, least, most):
    assert least <= np.mean(flags_of(public_data / name)) <= most
