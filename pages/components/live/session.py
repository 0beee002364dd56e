"""The viewer's stream, kept in step with the Start button, the patient and the page's controls."""

from collections.abc import Hashable
from dataclasses import dataclass

import streamlit as st

from lungline.core.clinical.exam import Exam
from lungline.core.live.camera import BrowserCamera
from lungline.core.live.display import Settings
from lungline.core.live.guide import Route
from lungline.core.live.stream import LiveStream
from lungline.core.workflows.live_filing import LiveFiling
from lungline.pages.components.common.resources import door, models
from lungline.pages.components.exam.from_live import (
    PlannedExam,
    addressed_exam,
    begin,
    planned_exam,
)

from . import feed
from .sources import Choice

_KEY, _STARTED = "live_session", "live_started"


@dataclass(frozen=True)
class Session:
    """It outlives Stop, so that what is on the screen can still be saved. It ends when `key`, the
    patient, reader and source that it was made for, no longer holds."""

    run: str
    key: Hashable
    stream: LiveStream
    feed: str


@dataclass(frozen=True)
class Subject:
    """Who is to be scanned: an exam's patient, one chosen for a new exam, or nobody."""

    exam: Exam | None
    planned: PlannedExam | None

    @property
    def key(self) -> Hashable:
        return (self.exam.id, self.exam.patient) if self.exam else self.planned

    @property
    def route(self) -> Route:
        if self.exam:
            return door().live.route(self.exam.id)
        zones = self.planned.protocol.zones if self.planned else ()
        return Route(zones, next(iter(zones), None))


def subject_of(run: str | None) -> Subject:
    """Each press of Start is bound to the patient who was chosen then."""
    is_new = run is not None and run != st.session_state.get(_STARTED, [None])[0]
    if is_new and "exam" not in st.query_params and (planned := planned_exam()):
        begin(planned)
    exam = addressed_exam()
    subject = Subject(exam, None if exam else planned_exam())
    if is_new:
        st.session_state[_STARTED] = run, subject.key
    return subject


def frame_rate() -> float | None:
    """Distinct frames a second in the viewer's stream, for showing τ in milliseconds."""
    session: Session | None = st.session_state.get(_KEY)
    display = session.stream.display if session else None
    return next((trace.rate for trace in display.traces.values()), None) if display else None


def follow(run: str | None, subject: Subject, choice: Choice, settings: Settings) -> Session | None:
    """The session on the screen, if any. Another source restarts a running stream."""
    state, key = st.session_state, (subject.key, choice.key, door().me.name, door().me.blinded)
    session: Session | None = state.get(_KEY)
    if session and (session.key != key or run not in (None, session.run)):
        session.stream.stop()
        session.stream.finish_saving()
        session = state[_KEY] = None
    if not session and run and choice.open and state[_STARTED] == (run, subject.key):
        exam = subject.exam and addressed_exam()  # with any clip that was still being saved
        stream = LiveStream(
            choice.open(), models(), settings, LiveFiling(door(), exam), subject.route
        )
        session = state[_KEY] = Session(run, key, stream, feed.offer(stream))
    if session:
        session.stream.settings = settings
    return session


def carry_camera(session: Session) -> None:
    """Keep the browser's camera connected while, and only while, a stream reads it."""
    if isinstance(session.stream.source, BrowserCamera):
        from .webrtc import send_camera

        with st.container(key="live_webrtc"):
            send_camera(session.stream.source, session.feed)
