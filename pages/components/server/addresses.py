"""Addresses of this server."""

from ipaddress import ip_address

import streamlit as st
from streamlit.url_util import make_url_path


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def url_path(path: str) -> str:
    """`path` from the site's root, which differs when a proxy serves the app under a prefix."""
    return make_url_path(st.get_option("server.baseUrlPath"), path)
