"""The viewer's stream, kept in step with the Start button and the page's controls."""

from collections.abc import Hashable
from dataclasses import dataclass

import streamlit as st

from lungline.core.live.camera import BrowserCamera
from lungline.core.live.display import Settings
from lungline.core.live.stream import LiveStream
from lungline.pages.components.common.resources import models

from . import feed
from .sources import Choice

_KEY = "live_session"


@dataclass(frozen=True)
class Session:
    """It outlives Stop, so that the last seconds can still be saved."""

    key: Hashable
    stream: LiveStream
    feed: str


def last_session() -> Session | None:
    session: Session | None = st.session_state.get(_KEY)
    return session


def frame_rate() -> float | None:
    """Distinct frames a second in the viewer's stream, for showing τ in milliseconds."""
    session = last_session()
    display = session.stream.display if session else None
    return next((trace.rate for trace in display.traces.values()), None) if display else None


def follow(run: str | None, choice: Choice, settings: Settings) -> Session | None:
    """The running session, if any. Another source restarts the stream; new settings do not."""
    # Nothing is stopped here: the browser closes the old feed, and that ends its stream.
    if run is None or choice.open is None:
        return None
    session = last_session()
    if session is None or session.key != (run, choice.key):
        stream = LiveStream(choice.open(), models(), settings)
        session = st.session_state[_KEY] = Session((run, choice.key), stream, feed.offer(stream))
    session.stream.settings = settings
    return session


def carry_camera(session: Session | None) -> None:
    """Keep the browser's camera connected while, and only while, a stream reads it."""
    if session and isinstance(session.stream.source, BrowserCamera):
        from .webrtc import send_camera

        with st.container(key="live_webrtc"):
            send_camera(session.stream.source, session.feed)
