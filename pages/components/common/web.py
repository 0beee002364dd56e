"""Small browser components, written as plain files with no build step."""

from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer


def component_beside(module_file: str) -> ComponentRenderer:
    """The component made of the .html, .css and .js files that share this module's name.

    Call it when drawing: a component registered at import may predate the running app. Wrap
    its `data` in a list, because Streamlit imports pandas to look through a bare dict.
    """
    module = Path(module_file)
    html, css, js = (_read(module.with_suffix(kind)) for kind in (".html", ".css", ".js"))
    return st.components.v2.component(f"lungline_{module.stem}", html=html, css=css, js=js)


@cache
def _read(path: Path) -> str:
    return path.read_text("utf-8")
