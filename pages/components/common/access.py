"""Who may see a page, and what they may reach from it."""

from pathlib import Path

import streamlit as st

from lungline.pages.components.server import sign_in


def is_local() -> bool:
    """Whether the viewer sits at the machine that runs the app.

    Only then may a page offer that machine's folders and capture devices. With sign-in
    configured the answer is always no: behind a proxy every visitor looks local.
    """
    return not sign_in.is_configured()


def signed_in_user() -> str:
    """The name that the viewer's readings and settings are kept under; empty without sign-in."""
    if is_local():
        return ""
    return str(st.user.get("email") or st.user.get("name") or st.user.get("sub"))


def require_access() -> None:
    """Stop the page unless the viewer may see it.

    The server's gate has already turned strangers away; this holds if a page is run without it.
    """
    if is_local():
        return
    if not (st.user.is_logged_in and sign_in.is_allowed(st.user)):
        st.info("Sign in to continue.")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    st.html(Path(__file__).with_suffix(".css"))
    st.button("Sign out", "sign_out", icon=":material/logout:", type="tertiary", on_click=st.logout)
