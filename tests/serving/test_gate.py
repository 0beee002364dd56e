"""The gate on its own, with no sockets. tests/browser/ has it in front of the real app."""

import json
import time

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient
from streamlit.runtime.secrets import secrets_singleton
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from lungline.core.errors import LunglineError
from lungline.pages.components.common.access import is_local
from lungline.pages.components.server import sign_in
from lungline.pages.components.server.gate import Gate

SECRET = "a test secret, long enough to be accepted"
AUTH = {
    "redirect_uri": "https://lungline.test/oauth2callback",
    "cookie_secret": SECRET,
    "client_id": "lungline",
    "client_secret": "secret",
    "server_metadata_url": "https://provider.test/metadata",
}
ELSEWHERE = "192.0.2.7"
PAGE = {"accept": "text/html"}


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    values = {}
    monkeypatch.setattr(secrets_singleton, "_secrets", values)
    return values


def visitor(url="http://localhost:8501", address="127.0.0.1", secret=SECRET, **claims):
    routes = [Route("/{path:path}", lambda _: PlainTextResponse("patient data"))]
    app = Starlette(routes=routes, middleware=[Middleware(Gate)])
    client = TestClient(app, base_url=url, client=(address, 50000), follow_redirects=False)
    if claims:
        payload = json.dumps({"is_logged_in": True, **claims})
        cookie = create_signed_value(secret, "_streamlit_user", payload)
        client.cookies.set("_streamlit_user", cookie.decode())
    return client


@pytest.mark.parametrize(
    ("url", "address", "status"),
    [
        ("http://localhost:8501", "127.0.0.1", 200),
        ("http://127.0.0.1:8501", "::1", 200),
        ("http://localhost:8501", ELSEWHERE, 403),
        ("https://lungline.test", "127.0.0.1", 403),
    ],
)
def test_without_sign_in_only_this_machine_gets_in_and_not_by_proxy(url, address, status):
    assert visitor(url, address).get("/media/a.png").status_code == status


def test_another_site_in_the_same_browser_is_refused():
    assert visitor().get("/", headers={"origin": "http://localhost:8501"}).status_code == 200
    assert visitor().get("/", headers={"origin": "http://localhost:9000"}).status_code == 403


def test_pictures_and_downloads_stay_out_of_the_browser_cache():
    assert visitor().get("/media/report.pdf").headers["cache-control"] == "no-store"


def test_with_sign_in_even_this_machine_needs_it(secrets):
    secrets["auth"] = AUTH
    assert not is_local()
    assert visitor().get("/media/a.png").status_code == 401
    assert visitor(address=ELSEWHERE, sub="1").get("/media/a.png").text == "patient data"


def test_a_cookie_from_another_server_or_from_yesterday_is_no_sign_in(secrets, monkeypatch):
    secrets["auth"] = AUTH
    assert visitor(secret="another secret", sub="1").get("/").status_code == 401
    yesterday = time.time() - 24 * 3600
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: yesterday)
        stale = visitor(sub="1")
    assert stale.get("/").status_code == 401


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ({"email": "Ada@Ward.test"}, 200),
        ({"email": "ada@ward.test", "email_verified": False}, 403),
        ({"email": "ada@ward.test.example"}, 403),
        ({"sub": "no email"}, 403),
    ],
)
def test_only_allowed_emails_get_in(secrets, claims, status):
    secrets["auth"] = {**AUTH, "allowed_emails": ["*@ward.test"]}
    assert visitor(**claims).get("/").status_code == status


def test_cookies_of_an_https_deployment_never_travel_in_the_clear(secrets):
    secrets["auth"] = AUTH
    assert visitor().get("/live", headers=PAGE).headers["set-cookie"].endswith("; Secure")


def test_the_link_to_return_to_stays_on_this_site(secrets):
    secrets["auth"] = AUTH
    client = visitor(sub="1")
    client.cookies.set("lungline_return", "%2F%2Fother.test%2F")
    assert client.get("/", headers=PAGE).headers["location"] == "/other.test/"


@pytest.mark.parametrize(
    ("auth", "named"),
    [
        ({"cookie_secret": SECRET}, "redirect_uri"),
        ({**AUTH, "cookie_secret": "xxx"}, "cookie_secret"),
        ({**AUTH, "allowed_emails": "*@ward.test"}, "allowed_emails"),
    ],
)
def test_half_configured_sign_in_is_an_error(secrets, auth, named):
    secrets["auth"] = auth
    with pytest.raises(LunglineError, match=named):
        sign_in.check_settings()
