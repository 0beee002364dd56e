"""DICOM stills and cine loops, a frame at a time."""

import io
import itertools
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import as_pixel_options, get_decoder

from lungline.core.media import limits
from lungline.core.media.errors import UnreadableError
from lungline.core.media.reader import CUT_SHORT, DAMAGED, Picture, Reader

from . import dicom_header
from .dicom_colour import Colours
from .dicom_fragments import Fragments, jpeg_header
from .video_reader import VideoReader

_RANGE_SAMPLE_FRAMES = 5
# Named, so that the pixels do not depend on which other plugins happen to be installed.
_PLUGINS = {
    uid.RLELossless: "pydicom",
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGExtended12Bit: "pillow",
    uid.JPEGLossless: "gdcm",
    uid.JPEGLosslessSV1: "gdcm",
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "pyjpegls"),
    **dict.fromkeys((uid.JPEG2000Lossless, uid.JPEG2000), "pylibjpeg"),
    **dict.fromkeys((uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K), "pylibjpeg"),
}
_UNCOMPRESSED = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian)
_DECODING_ERRORS = (ValueError, RuntimeError, EOFError, struct.error)


class _Stored(NamedTuple):
    """A frame as its decoder gave it, which may be in another colour space than the header's."""

    number: int
    samples: np.ndarray
    photometric: str


class DicomReader(Reader):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._header = header = dicom_header.read_header(file)
        if kind := dicom_header.non_image_kind(header):
            raise UnreadableError(f"it is a {kind}")
        self._syntax = header.file_meta.TransferSyntaxUID
        if self._syntax not in (*_UNCOMPRESSED, *_PLUGINS, *uid.MPEGTransferSyntaxes):
            raise UnreadableError("its DICOM compression is not supported")
        self._pixel_vr = self._enter_pixel_data()
        self._start = file.tell()
        self._count = dicom_header.frame_count(header)
        limits.check_frame_count(self._count)
        limits.check_frame_size(
            header.Columns,
            header.Rows,
            limits.MAX_VIDEO_PIXELS if self._count > 1 else limits.MAX_STILL_PIXELS,
            dicom_header.pixel_aspect(header),
        )
        self.info = dicom_header.describe(header)
        self._stated_fps = self.info.fps
        self._video: VideoReader | None = None
        if self._syntax not in _UNCOMPRESSED:
            fragments = Fragments(file)
            self.partial = CUT_SHORT if fragments.is_cut_short else None
            if self._syntax in uid.MPEGTransferSyntaxes:
                self._open_video(fragments)

    def close(self) -> None:
        if self._video:
            self._video.close()

    def pictures(self) -> Iterator[Picture]:
        pictures = self._video_pictures(self._video) if self._video else self._stored_pictures()
        count = 0
        for picture in pictures:
            count += 1
            yield picture
        if count < self._count:
            self.partial = self.partial or CUT_SHORT

    def _enter_pixel_data(self) -> str:
        """Step over the Pixel Data element's own header, and return its value representation."""
        is_implicit, is_little = self._header.original_encoding
        element = self._file.read(8 if is_implicit else 12)
        if element[:4] != struct.pack("<HH" if is_little else ">HH", 0x7FE0, 0x0010):
            raise UnreadableError("it has no pixel data, and may be cut short")
        return "OW" if is_implicit else element[4:6].decode()

    def _open_video(self, fragments: Fragments) -> None:
        """pydicom does not decode MPEG; the fragments, joined, are an ordinary video stream."""
        aspect = dicom_header.pixel_aspect(self._header)
        stream = cast(BinaryIO, io.BufferedReader(fragments))
        self._video = VideoReader(stream, pixel_aspect=None if aspect == 1 else aspect)
        of_video = self._video.info
        self.info = replace(self.info, fps=self._stated_fps or of_video.fps)
        if self._count == 1:  # some writers leave the number of frames out
            self.info = replace(
                self.info, frame_count=of_video.frame_count, is_still=of_video.is_still
            )

    def _video_pictures(self, video: VideoReader) -> Iterator[Picture]:
        times = dicom_header.frame_times(self._header, self._stated_fps)
        for picture, time_s in zip(video.pictures(), times, strict=False):
            yield picture._replace(time_s=time_s) if self._stated_fps else picture
        self.partial = self.partial or video.partial

    def _stored_pictures(self) -> Iterator[Picture]:
        colours = Colours(self._header, self._sample_range)
        times = dicom_header.frame_times(self._header, self._stated_fps)
        times_s = list(itertools.islice(times, self._count))
        expected = 0
        for number, samples, photometric in self._decode():
            yield Picture(times_s[number], colours.picture(samples, photometric), number > expected)
            expected = number + 1

    def _sample_range(self) -> tuple[float, float]:
        frames = self._decode(every=max(1, self._count // _RANGE_SAMPLE_FRAMES))
        ranges = [(float(frame.samples.min()), float(frame.samples.max())) for frame in frames]
        return min((r[0] for r in ranges), default=0), max((r[1] for r in ranges), default=0)

    def _decode(self, every: int = 1) -> Iterator[_Stored]:
        # Raw, because pydicom's own YBR conversion is many times slower than decoding.
        options = as_pixel_options(self._header, pixel_keyword="PixelData", raw=True)
        options["pixel_vr"] = self._pixel_vr
        self._file.seek(self._start)
        decode = self._uncompressed if self._syntax in _UNCOMPRESSED else self._compressed
        try:
            yield from decode(options, every)
        except _DECODING_ERRORS:
            self.partial = self.partial or CUT_SHORT

    def _uncompressed(self, options: dict[str, Any], every: int) -> Iterator[_Stored]:
        # Not pydicom's iterator, which misplaces every YBR_FULL_422 frame after the first.
        for number in range(0, self._count, every):
            self._file.seek(self._start)
            samples, properties = get_decoder(self._syntax).as_array(
                self._file, index=number, **options
            )
            yield _Stored(number, samples, str(properties["photometric_interpretation"]))

    def _compressed(self, options: dict[str, Any], every: int) -> Iterator[_Stored]:
        """Each frame on its own, so that it is checked first and a damaged one costs no other."""
        frames = generate_frames(
            self._file,
            number_of_frames=self._count,
            extended_offsets=options.pop("extended_offsets", None),
        )
        options["number_of_frames"] = 1
        for number, frame in itertools.islice(enumerate(frames), 0, self._count, every):
            try:
                yield _Stored(number, *self._decompress(frame, options))
            except _DECODING_ERRORS:
                self.partial = self.partial or DAMAGED

    def _decompress(self, frame: bytes, options: dict[str, Any]) -> tuple[np.ndarray, str]:
        plugin, is_rgb = _PLUGINS[self._syntax], False
        if self._syntax == uid.JPEGExtended12Bit and self._header.BitsStored > 8:
            raise UnreadableError("12-bit lossy JPEG is not supported; export another encoding")
        if self._syntax != uid.RLELossless:
            jpeg = jpeg_header(frame)
            if jpeg.size != (self._header.Columns, self._header.Rows):
                raise ValueError("the frame is not the size that was checked against the limit")
            is_rgb = plugin == "pillow" and jpeg.is_adobe and self._header.SamplesPerPixel == 3
        samples, properties = get_decoder(self._syntax).as_array(
            encapsulate([frame]), decoding_plugin=plugin, **options
        )
        return samples, "RGB" if is_rgb else str(properties["photometric_interpretation"])
