"""Who may see a page, and what they may reach from it."""

from uuid import uuid4

import streamlit as st

from lungline.core.workflows.door import Visitor
from lungline.pages.components.server import sign_in
from lungline.pages.components.server.gate import BROWSER_COOKIE


def is_local() -> bool:
    """Whether the viewer sits at the machine that runs the app.

    Only then may a page offer that machine's folders and capture devices. With sign-in
    configured the answer is always no: behind a proxy every visitor looks local.
    """
    return not sign_in.is_configured()


def visitor() -> Visitor:
    if not is_local():
        identity, account = sign_in.identity(st.user), sign_in.account(st.user)
        role = sign_in.role_of(st.user)
        return Visitor(account=account, signed_in=True, identity=identity, role=role)
    # A browser that refuses cookies is a new one at every visit.
    browser = st.context.cookies.get(BROWSER_COOKIE)
    if not isinstance(browser, str) or not browser:
        browser = st.session_state.setdefault(BROWSER_COOKIE, uuid4().hex)
    return Visitor(browser=browser)


def require_access() -> None:
    """Stop the page unless the viewer may see it.

    The server's gate has already turned strangers away; this holds if a page is run without it.
    """
    if is_local():
        return
    if not (st.user.is_logged_in and sign_in.role_of(st.user)):
        st.info("Sign in to continue.")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    with st.container(key="reader", width="content"):
        st.button("Sign out", icon=":material/logout:", type="tertiary", on_click=st.logout)
