"""Tune: choose t and τ for a setting, on labelled clips, and save the decision."""

from pathlib import Path

import streamlit as st

from lungline.pages.components.common.page import page
from lungline.pages.components.tune.board import board
from lungline.pages.components.tune.cohorts import choose_cohort, introduce
from lungline.pages.components.tune.refitting import offer_refit

with page("Tune"):
    st.html(Path(__file__).parent / "components" / "tune" / "tune.css")
    row = st.container(horizontal=True, vertical_alignment="center", key="tune_cohort")
    if chosen := choose_cohort(row):
        introduce(chosen, row)
        offer_refit(chosen.cohort.finding)
        chosen.cohort.require_both_classes()
        board(chosen.cohort, chosen.has_readers)
