import errno
import os
import threading
from contextlib import nullcontext
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from lungline.core.errors import LunglineError
from lungline.core.live.camera import BrowserCamera
from lungline.core.live.devices import CaptureDevice, Device, list_devices
from lungline.core.live.inbox import Inbox
from lungline.core.live.replay import Replay, replay_clip, replay_simulation
from lungline.core.live.source import Patience
from lungline.core.live.stream import LiveStream
from lungline.core.media.frame import Frame
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene
from tests.media.making import write_clip


def video_frame(stamp_ms):
    frame = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
    frame.pts, frame.time_base = stamp_ms, Fraction(1, 1000)
    return frame


def received(stamps_ms):
    camera = BrowserCamera()
    camera.inbox = Inbox(max_wait_s=np.inf)
    for stamp in stamps_ms:
        camera.receive(video_frame(stamp))
    return list(iter(lambda: camera.inbox.take(0), None))


def finish(source, models, settings):
    stream = LiveStream(source, models, settings)
    stream.start()
    stream.join()
    return stream


def test_frames_lost_on_the_way_are_told_from_jitter():
    jitter = np.random.default_rng(0).integers(-6, 7, 60)
    stamps = np.delete(5000 + 40 * np.arange(60) + jitter, [20, 40, 41, 42])
    assert {i: a.lost for i, a in enumerate(received(stamps.tolist())) if a.lost} == {20: 1, 39: 3}


def test_time_runs_on_when_a_device_sets_its_clock_back():
    times = [arrival.time_s for arrival in received([900, 940, 980, 0, 40])]
    assert times == pytest.approx([0, 0.04, 0.08, 0.12, 0.16])


def test_a_camera_that_never_connects_points_to_the_capture_device(models, settings):
    camera = BrowserCamera()
    camera.for_first_frame = Patience(0.01, camera.for_first_frame.message)
    stream = finish(camera, models, settings)
    assert stream.ending.failed
    assert "Capture device" in stream.ending.message


def test_a_camera_that_falls_silent_ends_the_stream(models, settings):
    camera = BrowserCamera()
    camera.for_next_frame = Patience(0.01, camera.for_next_frame.message)
    camera.receive(video_frame(0))
    assert "stopped sending" in finish(camera, models, settings).ending.message


@pytest.fixture
def card(tmp_path, phantom):
    """A pipe of uncompressed frames, which FFmpeg reads as it reads a capture card."""
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    pipe = tmp_path / "video0"
    os.mkfifo(pipe)
    planes = [cv2.cvtColor(f.pixels, cv2.COLOR_RGB2YUV_I420).tobytes() for f in phantom[:30]]
    released = threading.Event()

    def plug_in(passes):
        def send():
            try:
                with pipe.open("wb") as out:
                    out.write(b"YUV4MPEG2 W%d H%d F20:1\n" % phantom[0].pixels.shape[1::-1])
                    for _ in range(passes):
                        out.writelines(b"FRAME\n" + frame for frame in planes)
            except BrokenPipeError:
                released.set()

        threading.Thread(target=send, daemon=True).start()
        return CaptureDevice(Device("Test card", str(pipe), "yuv4mpegpipe")), released

    return plug_in


def test_a_capture_device_is_scored_until_it_is_unplugged(card, models, settings):
    stream = finish(card(passes=1)[0], models, settings)
    assert stream.display.scored + stream.display.dropped == 30
    assert stream.ending.failed
    assert "plugged in" in stream.ending.message


def test_stopping_releases_the_device_and_the_threads(card, models, settings):
    device, released = card(passes=10**6)
    stream = LiveStream(device, models, settings)
    stream.start(on_change=stream.stop)
    stream.join()
    assert released.wait(60)
    assert not stream.ending.failed
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("live-")]


class Temperamental:
    """A real file behind the ways of FFmpeg's devices: AVFoundation's EAGAIN before each frame,
    V4L2's empty packet and a card's damaged JPEG."""

    def __init__(self, container):
        self.container, self.streams, self.flags, self.reads = container, container.streams, 0, 0

    def demux(self, video):
        self.reads += 1
        if self.reads % 2:
            raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")
        packet = next(self.container.demux(video=video))
        if self.reads in (20, 30):
            spoilt = av.Packet(0 if self.reads == 20 else 99)
            spoilt.pts, spoilt.time_base = packet.pts, packet.time_base
            packet = spoilt
        yield packet


def test_a_device_that_is_not_ready_or_spoils_a_frame_is_not_unplugged(tmp_path, phantom):
    pictures = [frame.pixels for frame in phantom[:20]]
    path = write_clip(tmp_path / "card.avi", pictures, "mjpeg", pix_fmt="yuvj420p")
    card = CaptureDevice(Device("Test card", str(path), "avi"))
    card.inbox = Inbox(max_wait_s=np.inf)
    with av.open(path) as container:
        card._open = lambda: nullcontext(Temperamental(container))
        with pytest.raises(LunglineError, match="plugged in"):
            card.run()
    arrivals = list(iter(lambda: card.inbox.take(0), None))
    assert (len(arrivals), sum(arrival.lost for arrival in arrivals)) == (18, 2)
    assert np.abs(arrivals[-1].pixels().astype(int) - pictures[-1]).mean() < 4


def picture_from(pixels):
    camera, frame = BrowserCamera(), av.VideoFrame.from_ndarray(pixels)
    frame.pts, frame.time_base = 0, Fraction(1, 25)
    camera.receive(frame)
    return camera.inbox.take(0).pixels()


@pytest.mark.parametrize("size", [(720, 576), (720, 480), (640, 480), (1920, 1080)])
def test_interlacing_and_oblong_pixels_are_undone_though_nothing_marks_them(phantom, size):
    whole, later = (cv2.resize(frame.pixels, size) for frame in phantom[10:12])
    woven = whole.copy()
    woven[1::2] = later[1::2]
    shown = picture_from(woven)
    assert shown.shape[1] / shown.shape[0] == (16 / 9 if size[1] > 576 else 4 / 3)
    first, second = (np.abs(shown.astype(int) - picture_from(p)).mean() for p in (whole, later))
    assert first < second / 1.5


def test_a_whole_picture_is_left_alone(phantom):
    noise = np.random.default_rng(0).integers(256, size=(360, 640, 3), dtype=np.uint8)
    for pixels in (phantom[0].pixels, noise, noise[:4, :4].copy()):
        np.testing.assert_array_equal(picture_from(pixels), pixels)


def test_two_cards_of_one_make_get_a_label_each(monkeypatch):
    found = [
        SimpleNamespace(name=str(number), description="USB Video", media_types=[kind])
        for number, kind in enumerate(["video", "audio", "video"])
    ]
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: found)
    assert [device.label for device in list_devices()] == ["USB Video", "USB Video (2)"]


def test_a_missing_device_is_named(tmp_path, models, settings):
    device = Device("USB Video", str(tmp_path / "gone"), "yuv4mpegpipe")
    ending = finish(CaptureDevice(device), models, settings).ending
    assert ending.failed
    assert ending.message.startswith("USB Video cannot be opened")


def test_a_looped_replay_keeps_its_pace_and_cuts_between_passes():
    replay = Replay(lambda: [Frame(i, i / 100, np.zeros((2, 2, 3))) for i in range(3)], loop=True)
    replay.inbox = Inbox(max_wait_s=np.inf)
    thread = threading.Thread(target=replay.run)
    thread.start()
    arrivals = [replay.inbox.take() for _ in range(7)]
    replay.inbox.close(None)
    thread.join()
    assert [a.time_s for a in arrivals] == pytest.approx(np.arange(7) / 100)
    assert [a.cut for a in arrivals] == [False, False, False, True, False, False, True]


def test_a_damaged_clip_ends_the_replay_with_its_name(tmp_path, models, settings):
    (tmp_path / "stored").write_bytes(b"not a video")
    ending = finish(replay_clip(tmp_path / "stored", "R1.mp4"), models, settings).ending
    assert ending.failed
    assert ending.message.startswith("R1.mp4: ")


def test_the_simulator_is_marked_as_simulated():
    assert replay_simulation(simulate(Scene(duration_s=0.5))).simulated
