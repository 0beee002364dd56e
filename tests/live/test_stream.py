import logging
from dataclasses import replace

import cv2
import numpy as np
import pytest

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.clinical.calls import Call, call
from lungline.core.clinical.findings import Finding
from lungline.core.clinical.operating_point import OperatingPoint
from lungline.core.inference.analyser import analyse_clip
from lungline.core.inference.analysis import FrameResult
from lungline.core.inference.views import View
from lungline.core.live.corners import ScreenCorners
from lungline.core.live.display import Settings, annotate
from lungline.core.live.findings import LiveFinding
from lungline.core.live.inbox import Arrival, Inbox
from lungline.core.live.recording import Recording
from lungline.core.live.replay import replay_clip
from lungline.core.live.scorer import Pace, StreamScorer
from lungline.core.live.source import Source
from lungline.core.live.stream import LiveStream
from lungline.core.media.beam import Beam
from lungline.core.media.clip import open_clip
from lungline.core.media.video import write_video
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene
from lungline.core.store.library import Library
from tests.live.scanning import queued, run
from tests.media.making import write_clip
from tests.store.made import still

B_LINES = Finding.B_LINES


def score(models, pictures, fps=20, lost=()):
    scorer = StreamScorer(models, Pace())
    for number, pixels in enumerate(pictures):
        scorer.push(Arrival(pixels.view, number / fps, lost=int(number in lost)))
    scorer.flush()
    return scorer


def pictures_of(frames):
    return [frame.pixels for frame in frames]


def assert_replay_equals_review(path, models, settings):
    replay = replay_clip(path)
    replay.inbox = Inbox(max_wait_s=np.inf)  # so that a busy test machine drops nothing
    display = run(LiveStream(replay, models, settings)).display
    analysis = analyse_clip(path, models)
    assert (display.scored, display.dropped) == (len(analysis), 0)
    for finding, point in settings.points.items():
        live, reviewed = display.traces[finding], analysis.trace(finding)
        for column in ("time_s", "p", "repeat", "after_gap"):
            np.testing.assert_array_equal(getattr(live, column), getattr(reviewed, column))
        assert reviewed.lung_share > 0.9
        assert display.findings[finding].call == call(
            finding, reviewed, point, models.covers[finding]
        )


def test_a_replayed_clip_gives_the_trace_and_call_of_its_review(
    tmp_path, phantom, models, settings
):
    write_video(pictures_of(phantom), 40, tmp_path / "clip.mp4")
    assert_replay_equals_review(tmp_path / "clip.mp4", models, settings)


def test_so_does_a_real_one(public_data, models, settings):
    assert_replay_equals_review(min(public_data.glob("blues/*.mp4")), models, settings)


def test_a_replayed_clip_that_is_cut_short_is_never_a_no(tmp_path, phantom, models):
    path = write_clip(tmp_path / "cut.avi", pictures_of(phantom[:30]), "mjpeg", pix_fmt="yuvj420p")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    replay = replay_clip(path)
    replay.inbox = Inbox(max_wait_s=np.inf)
    stream = run(LiveStream(replay, models, Settings({B_LINES: OperatingPoint(1, 3)})))
    made = stream.display.findings[B_LINES].call
    assert made.positive is None
    assert "cut short" in made.message


def test_a_60_fps_card_counts_a_20_fps_picture_once(phantom, models):
    every_frame = Settings({B_LINES: OperatingPoint(0, 40)})
    moving = pictures_of(phantom[:14])
    display = score(models, np.repeat(moving, 3, axis=0), fps=60).display(every_frame)
    at_20_fps = score(models, moving).display(every_frame)
    assert display.scored == 42
    assert 5 < display.findings[B_LINES].run == at_20_fps.findings[B_LINES].run <= 14


def test_dropped_frames_are_counted_and_break_the_run(phantom, models):
    display = score(models, pictures_of(phantom[:14]), lost={5, 11}).display(
        Settings({B_LINES: OperatingPoint(0, 7)})
    )
    assert (display.scored, display.dropped) == (14, 2)
    assert display.findings[B_LINES].run <= 3
    assert not display.findings[B_LINES].call.positive


def test_the_beam_is_found_again_after_a_change_of_resolution_and_of_probe(phantom, models):
    halved = [cv2.resize(pixels, None, fx=0.5, fy=0.5) for pixels in pictures_of(phantom[:25])]
    linear = pictures_of(simulate(Scene(probe="linear", depth_cm=6, duration_s=1.5)).frames())
    shots = score(models, [*halved, *pictures_of(phantom[:25]), *linear]).findings.recent
    results = [shot.result for shot in shots]
    assert results[49].beam.size[0] == 2 * results[24].beam.size[0]
    assert (results[49].beam.kind, results[-1].beam.kind) == ("convex", "linear")


def test_a_blank_screen_is_not_assessable_and_says_why(models, settings):
    display = score(models, [np.zeros((360, 640, 3), np.uint8)] * 30).display(settings)
    assert display.notice.startswith("Not assessable: ")
    assert {found.call.positive for found in display.findings.values()} == {None}


def test_thresholds_and_corners_apply_without_a_restart(phantom, models):
    source = Source()
    stream = LiveStream(source, models, Settings({B_LINES: OperatingPoint(0, 3)}))
    frames, seen = iter([*phantom[:26], *phantom[:1]]), []

    def next_frame():
        if stream.ending:
            return
        seen.append(stream.display)
        if len(seen) == 26:
            stream.settings = Settings({B_LINES: OperatingPoint(1, 3)})
        if len(seen) == 27:
            stream.corners = ScreenCorners.from_clicks([(0, 0), (0.5, 0), (0.5, 1), (0, 1)])
        if frame := next(frames, None):
            source.inbox.put(Arrival(frame.pixels.view, len(seen) / 20))
        else:
            stream.stop()

    next_frame()
    run(stream, next_frame)
    assert [display.findings[B_LINES].call.positive for display in seen[25:27]] == [True, False]
    whole, half = (cv2.imdecode(np.frombuffer(d.jpeg, np.uint8), 1) for d in seen[26:28])
    assert whole.shape[1] == 2 * half.shape[1]
    assert stream.display.scored == 27


def test_a_fault_ends_the_stream_with_a_message(models, settings, caplog):
    stream = run(LiveStream(queued([np.zeros(0)]), models, settings))
    assert stream.ending is not None
    assert caplog.record_tuples == [
        ("lungline.core.live.stream", logging.ERROR, "The live stream failed")
    ]


@pytest.mark.parametrize(
    ("p", "video_is_positive", "boxed"),
    [(0.9, True, True), (0.9, False, False), (0.1, True, False)],
)
def test_boxes_go_on_the_positive_frames_of_a_positive_stream(p, video_is_positive, boxed):
    finding, pixels = Finding.CONSOLIDATION, np.zeros((200, 200, 3), np.uint8)
    box = Detection(0, BoxLabel.CONSOLIDATION, Box(0.2, 0.2, 0.6, 0.6), 0.8)
    result = FrameResult(0, 0, False, False, Beam.whole((200, 200)), View.LUNG, boxes=(box,))
    drawn = annotate(
        pixels,
        replace(result, p={finding: p}),
        Settings({finding: OperatingPoint(0.5, 5)}, heat=""),
        {finding: LiveFinding(Call(finding, video_is_positive, 0.5, ""), 0, 5)},
    )
    assert drawn.any() == boxed


def test_a_saved_clip_holds_the_pictures_with_no_overlay(phantom, models):
    library, shots = Library.open(), score(models, pictures_of(phantom[:24])).findings.stretch
    clip_id = Recording(shots, models, simulated=True).save(library)
    assert library.clips.get(clip_id).simulated
    with open_clip(library.clip_path(clip_id)) as clip:
        saved = np.array(pictures_of(clip.frames()), int)
        assert clip.info.fps == pytest.approx(20, rel=0.01)
    assert np.abs(saved - pictures_of(phantom[:24])).mean() < 2


def test_a_replay_of_a_saved_replay_still_knows_its_patient_and_origin(phantom, models):
    library, shots = Library.open(), score(models, pictures_of(phantom[:4])).findings.stretch
    clip = first = library.add_file(still(), "a.png", patient="P1")
    for count in (4, 3):
        clip = library.clips.get(Recording(shots[:count], models, replayed=clip).save(library))
        assert (clip.patient, clip.origin) == ("P1", first.id)


def test_a_saved_clip_does_not_join_runs_across_dropped_frames(phantom, models):
    library, scorer = Library.open(), score(models, pictures_of(phantom[:12]), lost={6})
    clip_id = Recording(scorer.findings.stretch, models).save(library)
    stored, afresh = library.analysis(clip_id, models), analyse_clip(library.clip_path(clip_id))
    assert len(stored) == len(afresh)
    for trace in (stored.trace(B_LINES), afresh.trace(B_LINES)):
        assert call(B_LINES, trace, OperatingPoint(0, 4)).positive
        assert not call(B_LINES, trace, OperatingPoint(0, 7)).positive


def test_m_mode_crosses_the_pleura_and_shows_whether_the_lung_slides(models):
    def sand(sliding):
        clip = simulate(Scene(b_lines=0, sliding=sliding, duration_s=1.5))
        display = score(models, pictures_of(clip.frames())).display(Settings({}))
        strip = cv2.imdecode(np.frombuffer(display.m_mode, np.uint8), 0)[:, -60:].astype(float)
        pleura = int(strip.mean(axis=1).argmax())
        assert 0.3 < pleura / len(strip) < 0.6
        return strip[pleura + 8 :].std(axis=1).mean()

    assert sand(sliding=True) > 2 * sand(sliding=False)
