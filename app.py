"""Lungline's pages. Start with `lungline app` or `streamlit run app.py`."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import streamlit as st

ROOT = Path(__file__).parent
# This folder is the `lungline` package, even in a checkout that has not been installed.
if "lungline" not in sys.modules:
    spec = spec_from_file_location("lungline", ROOT / "__init__.py")
    assert spec and spec.loader
    sys.modules["lungline"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["lungline"])

from lungline.pages.components.server import options, warm_up  # noqa: E402

PAGES = {
    "review": "play_circle",
    "tune": "tune",
    "live": "videocam",
    "exam": "pulmonology",
    "library": "video_library",
    "learn": "school",
    "models": "neurology",
}


def main() -> None:
    folder = ROOT / "pages"
    pages = [
        st.Page(folder / f"{name}.py", title=name.title(), icon=f":material/{icon}:")
        for name, icon in PAGES.items()
    ]
    # With no icon set first, the browser would fetch the page's own from Google for the tab.
    st.set_page_config(page_icon=str(folder / "components" / "common" / "icon.svg"))
    with warm_up.around_page():
        st.navigation(pages, position="top").run()


app = st.App(main, **options.for_app())
