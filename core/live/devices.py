"""Capture devices on this machine, read directly so that nothing compresses the picture."""

import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import av
from av.container import Flags

from lungline.core.errors import LunglineError

from .source import Patience, VideoSource

# FFmpeg's capture format on each system, and how it addresses a device by name.
_FORMAT, _ADDRESS = {
    "darwin": ("avfoundation", "{}:none"),
    "win32": ("dshow", "video={}"),
}.get(sys.platform, ("v4l2", "{}"))
# Many webcams start in a small mode, and AVFoundation's default rate is one that few support.
MODES = {
    "Device's own": {},
    "640×480, 30 fps": {"video_size": "640x480", "framerate": "30"},
    "1280×720, 30 fps": {"video_size": "1280x720", "framerate": "30"},
    "1920×1080, 30 fps": {"video_size": "1920x1080", "framerate": "30"},
}
POLL_S = 0.002
_UNPLUGGED = "The capture device stopped. Check that it is plugged in, then start again."


@dataclass(frozen=True)
class Device:
    """Something that FFmpeg can read frames from."""

    label: str
    address: str
    format: str = _FORMAT


def list_devices() -> list[Device]:
    """Each has a label of its own: a menu could not tell two cards of one make apart."""
    devices, seen = [], Counter[str]()
    for found in av.enumerate_input_devices(_FORMAT):
        if "audio" not in found.media_types or "video" in found.media_types:
            seen[found.description] += 1
            copy = seen[found.description]
            label = found.description if copy == 1 else f"{found.description} ({copy})"
            devices.append(Device(label, _ADDRESS.format(found.name)))
    return devices


class CaptureDevice(VideoSource):
    for_first_frame = Patience(
        15, "The capture device sends no picture. Check its cable and the scanner's video output."
    )
    for_next_frame = Patience(8, _UNPLUGGED)

    def __init__(self, device: Device, options: dict[str, str] | None = None) -> None:
        super().__init__()
        self._device = device
        self._options = options or {}

    def run(self) -> None:
        with self._open() as container:
            # DirectShow would otherwise wait for ever on a silent device, and Stop not free it.
            container.flags |= cast(int, Flags.non_block.value)
            stream = container.streams.video[0]
            self.pixel_aspect = float(stream.sample_aspect_ratio or 0)
            while not self.inbox.closed.is_set():
                try:
                    packet = _next_packet(container)
                except BlockingIOError:  # No frame is ready, which is how AVFoundation waits.
                    self.inbox.closed.wait(POLL_S)
                    continue
                except av.FFmpegError as error:
                    raise LunglineError(_UNPLUGGED) from error
                # V4L2 gives an empty packet for a damaged frame, and that would end the decoder.
                # Either way, the next frame's time tells of the loss.
                with suppress(av.FFmpegError):
                    for frame in stream.codec_context.decode(packet) if packet.size else ():
                        self.receive(frame)

    def _open(self) -> av.container.InputContainer:
        device = self._device
        try:
            return av.open(
                device.address,
                "r",
                format=device.format,
                container_options=self._options,
                timeout=(self.for_first_frame.seconds, self.for_next_frame.seconds),
            )
        except av.FFmpegError as error:
            raise LunglineError(
                f"{device.label} cannot be opened ({error.strerror}). Check that it is plugged "
                "in, that no other program or viewer is using it, and that it has this mode."
            ) from error


def _next_packet(container: av.container.InputContainer) -> av.Packet:
    """A copy. V4L2's own packets lie in the driver's few buffers, which a frame that waits to be
    scored would hold, and which are unmapped when the device is closed."""
    packet = next(container.demux(video=0))
    if packet.pts is None and not packet.size:  # PyAV's mark for the end of the stream
        raise LunglineError(_UNPLUGGED)
    copy = av.Packet(packet.size)
    copy.update(bytes(packet))
    copy.pts, copy.dts, copy.time_base = packet.pts, packet.dts, packet.time_base
    return copy
