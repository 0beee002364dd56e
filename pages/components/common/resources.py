"""The library and the models, opened once and shared by every page and viewer."""

from pathlib import Path

import streamlit as st

from lungline.core.inference.bundle import CARD, BundleError
from lungline.core.inference.models import Models, load_models
from lungline.core.paths import home
from lungline.core.store.library import Library
from lungline.core.workflows.worker import Worker

from .access import signed_in_user


def library() -> Library:
    """Everyone's clips, with the viewer's own settings."""
    return _library(home()).for_user(signed_in_user())


def worker() -> Worker:
    """Imports and analyses in the background."""
    return _worker(home())


def models() -> Models:
    """The models chosen on the Models page."""
    try:
        return _models(tuple((folder, _changed_at(folder)) for folder in library().shelf.chosen()))
    except BundleError as error:
        raise BundleError(f"{error} Choose another model on the Models page.") from error


@st.cache_resource(show_spinner=False)
def _library(folder: Path) -> Library:
    return Library.open(folder)


@st.cache_resource(show_spinner=False)
def _worker(folder: Path) -> Worker:
    return Worker(_library(folder))


@st.cache_resource(show_spinner=False, max_entries=2)
def _models(choices: tuple[tuple[Path, int], ...]) -> Models:
    return load_models(*(folder for folder, _ in choices))


def _changed_at(folder: Path) -> int:
    """Training again into the same folder must not leave the old model in use."""
    card = folder / CARD
    return card.stat().st_mtime_ns if card.exists() else 0
