"""The frame around every page: sign-in, the look, and errors as messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from lungline.core.errors import LunglineError
from lungline.pages.components.server.warm_up import finish_imports

from .access import require_access
from .text import plain

_HERE = Path(__file__).parent
_NOTICE = "For research and teaching. Not a medical device."


@contextmanager
def page(title: str) -> Iterator[None]:
    """Wrap a whole page script: `with page("Tune"): ...`. The navigation bar shows the title."""
    st.set_page_config(f"{title} · Lungline", str(_HERE / "icon.svg"), layout="wide")
    st.logo(str(_HERE / "logo.svg"))
    st.html(_HERE / "page.css")
    require_access()
    with errors_as_messages():
        yield
    st.container(key="notice").caption(_NOTICE)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Show a LunglineError in place. Fragments and dialogs rerun outside `page`, so need this."""
    finish_imports()
    try:
        yield
    except LunglineError as error:
        st.error(plain(error), icon=":material/error:")


@contextmanager
def nameless_errors(remedy: str | None) -> Iterator[None]:
    """An error names its file. Where no name may show, give the `remedy` to say in its place."""
    try:
        yield
    except LunglineError as error:
        if remedy:
            raise LunglineError(f"This clip cannot be shown. {remedy}") from error
        raise
