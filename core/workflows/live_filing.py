"""Filing what a live stream saves under the exam that the stream was started for."""

from dataclasses import replace

from lungline.core.clinical.exam import Exam, Place, Tray
from lungline.core.errors import LunglineError
from lungline.core.live.guide import Route
from lungline.core.live.recording import Recording

from .door import Door


class LiveFiling:
    """A stream's `keep`. If the exam has since become another patient's, it refuses, as it does
    a replay of another patient's clip."""

    def __init__(self, door: Door, exam: Exam | None = None) -> None:
        self._door, self._exam = door, exam

    def __call__(self, route: Route, recording: Recording | None) -> str | None:
        door, exam = self._door, self._exam
        if exam and recording and recording.replayed:
            (original,) = door.exams.tiles(exam.id, [recording.replayed.id])
            if original.other_patient:
                raise LunglineError("The clip being replayed is another patient's.")
        clip_id = door.clips.save_recording(recording).id if recording else None
        if exam and clip_id and route.zone:
            door.exams.claim(exam, [clip_id])
            moves: dict[str, Place] = dict.fromkeys(exam.in_tray(route.zone), Tray.ASIDE)
            moves[clip_id] = route.zone
            door.exams.place(exam, moves)
            self._exam = replace(exam, places={**exam.places, **moves})
        if exam:
            door.live.set_route(exam.id, route)
        return clip_id
