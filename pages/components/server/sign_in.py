"""Streamlit's OIDC sign-in, as the server sees it before any page runs."""

import json
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from streamlit import auth_util
from streamlit.errors import StreamlitAuthError
from streamlit.web.server.server_util import AUTH_COOKIE_NAME, get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value

from lungline.core.errors import LunglineError

PROVIDER = "default"
MIN_SECRET_LENGTH = 32
SIGNED_IN_FOR_DAYS = 0.5  # One shift. Streamlit's own limit is a month.


def is_configured() -> bool:
    return bool(auth_util.get_secrets_auth_section())


def uses_https() -> bool:
    """Whether browsers reach the app over HTTPS, which a proxy in front may provide."""
    return str(auth_util.get_secrets_auth_section().get("redirect_uri")).startswith("https://")


def check_settings() -> None:
    """Raise unless the `[auth]` section is complete and its cookies cannot be guessed."""
    try:
        auth_util.validate_auth_credentials(PROVIDER)
    except StreamlitAuthError as error:
        raise LunglineError(" ".join(str(error).split())) from error
    if len(get_cookie_secret()) < MIN_SECRET_LENGTH:
        raise LunglineError(
            f"cookie_secret under [auth] must be at least {MIN_SECRET_LENGTH} random characters."
        )
    if not isinstance(auth_util.get_secrets_auth_section().get("allowed_emails", []), list):
        raise LunglineError('allowed_emails under [auth] must be a list, such as ["*@a.org"].')


def signed_in_user(cookies: Mapping[str, str]) -> dict[str, Any] | None:
    """The claims in Streamlit's identity cookie, if this server signed it recently."""

    def verified(name: str) -> bytes | None:
        return decode_signed_value(
            get_cookie_secret(), name, cookies.get(name, ""), max_age_days=SIGNED_IN_FOR_DAYS
        )

    payload = auth_util.get_cookie_with_chunks(verified, AUTH_COOKIE_NAME)
    user: dict[str, Any] = json.loads(payload) if payload else {}
    return user if user.get("is_logged_in") else None


def is_allowed(user: Mapping[str, Any]) -> bool:
    """Whether the account matches `allowed_emails`. With no such list, the provider decides."""
    patterns = auth_util.get_secrets_auth_section().get("allowed_emails")
    if patterns is None:
        return True
    if user.get("email_verified") in (False, "false"):
        return False
    email = str(user.get("email", "")).casefold()
    return any(fnmatchcase(email, pattern.casefold()) for pattern in patterns)
