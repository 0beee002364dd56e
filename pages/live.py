"""Live: a camera, capture card or replay, scored frame by frame."""

import streamlit as st

from lungline.pages.components.common.page import page
from lungline.pages.components.common.resources import models
from lungline.pages.components.live.controls import settings_controls
from lungline.pages.components.live.monitor import monitor, requested_run
from lungline.pages.components.live.saving import save_controls
from lungline.pages.components.live.session import carry_camera, follow, frame_rate
from lungline.pages.components.live.sources import choose_source

with page("Live"):
    run = requested_run()
    with st.container(key="live_layout"):
        screen, controls = st.columns([3, 1], gap="medium")

    with controls:
        choice = choose_source(running=run is not None)
        settings = settings_controls(frame_rate())
        session = follow(run, choice, settings)
        save_controls()
        st.caption(models().scope)

    with screen:
        monitor(
            settings.points,
            feed=session.feed if session else None,
            hint=choice.hint,
            can_start=choice.open is not None,
            browser_camera=choice.browser_camera,
            can_straighten=choice.can_straighten,
        )
        carry_camera(session)
