"""One real clip, in each form that has broken similar tools, through the shipped models."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from pydicom.pixels import convert_color_space

from lungline.core.scoring.clip_score import score_clip
from tests.media.making import dicom, read, save, write_clip

COUNT = 25


def sideways(frames, path):
    stored = np.rot90(frames, axes=(1, 2))
    return write_clip(path, stored, prepare=lambda stream: stream.set_display_rotation(-90))


def narrow_pixels(frames, path):
    def narrow(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(1, 2)

    return write_clip(path, frames.repeat(2, axis=2), prepare=narrow)


def resized_midway(frames, path):
    larger = [cv2.resize(pixels, (480, 480)) for pixels in frames[13:]]
    parts = [
        write_clip(path, part, container="mpegts").read_bytes() for part in (frames[:13], larger)
    ]
    path.write_bytes(b"".join(parts))
    return path


def tinted(red, green, blue):
    return lambda frames, path: write_clip(path, (frames * (red, green, blue)).astype(np.uint8))


FORMS = {
    "sideways": sideways,
    "narrow pixels": narrow_pixels,
    "odd size": lambda frames, path: write_clip(path, frames[:, 1:, 1:], pix_fmt="yuv444p"),
    "variable rate": lambda frames, path: write_clip(
        path, frames, times_ms=[40 * i + 17 * (i % 2) for i in range(COUNT)]
    ),
    "black first second": lambda frames, path: write_clip(path, [*0 * frames, *frames]),
    "frozen stretch": lambda frames, path: write_clip(
        path, [*frames[:12], *[frames[11]] * 20, *frames[12:]]
    ),
    "resized midway": resized_midway,
    "interlaced": lambda frames, path: write_clip(
        path, frames[:, 2:], options={"x264-params": "bff=1"}
    ),
    "audio": lambda frames, path: write_clip(path, frames, audio=True),
    "blue": tinted(0.7, 0.85, 1),
    "sepia": tinted(1, 0.85, 0.6),
    "16-bit DICOM": lambda frames, path: save(
        dicom(frames[..., 1].astype(np.uint16) * 257, "MONOCHROME2", 16), path
    ),
    "YBR DICOM": lambda frames, path: save(
        dicom(convert_color_space(frames, "RGB", "YBR_FULL"), "YBR_FULL"), path
    ),
}


@pytest.fixture(scope="module", params=["patient_10_L1.mp4", "patient_12_L1.mp4"])
def known(request, public_data, tmp_path_factory):
    frames = np.stack([f.pixels for f in read(public_data / "blues" / request.param)[1][:COUNT]])
    path = write_clip(tmp_path_factory.mktemp("known") / "plain.mp4", frames)
    return frames, score_clip(path).b_lines


@pytest.mark.parametrize("form", FORMS)
def test_the_same_clip_gives_the_same_answer(known, tmp_path, form):
    frames, expected = known
    made = score_clip(FORMS[form](frames, tmp_path / "clip.mp4")).b_lines
    assert made.positive is expected.positive is not None
    assert made.score == pytest.approx(expected.score, abs=0.1)


def test_a_frozen_clip_a_photo_and_a_transparent_png_are_one_and_the_same_still(known, tmp_path):
    picture = known[0][0]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(picture)).save(tmp_path / "photo.jpg", exif=exif, quality=95)
    is_clear = picture.max(axis=2, keepdims=True) == 0
    see_through = np.where(is_clear, (255, 255, 255, 0), cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA))
    Image.fromarray(see_through.astype(np.uint8)).save(tmp_path / "clear.png")
    write_clip(tmp_path / "frozen.mp4", [picture] * 40, options={"crf": "18", "g": "12"})
    Image.fromarray(picture).save(tmp_path / "plain.bmp")

    expected = score_clip(tmp_path / "plain.bmp").b_lines
    for name in ("photo.jpg", "clear.png", "frozen.mp4"):
        made = score_clip(tmp_path / name).b_lines
        assert made.score == pytest.approx(expected.score, abs=0.1)
        assert "judged as one frame" in made.message
