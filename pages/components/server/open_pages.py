"""A signed-in page's socket: it ends with the sign-in, and says whose each media address is."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from . import sign_in
from .addresses import url_path

_CHECK_EVERY_S = 1
_MEDIA = "/media/"
_ADDRESSES_KEPT = 20_000

_offered: OrderedDict[object, None] = OrderedDict()


def may_fetch(user: Mapping[str, Any], path: str) -> bool:
    """A picture or a download is only for the person, in the role, whose page was given it."""
    return not path.startswith(url_path("media") + "/") or _offer(user, path) in _offered


class WhileSignedIn:
    """ASGI middleware for a socket. It closes it when the sign-in ends or the role changes."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        cookies = HTTPConnection(scope).cookies
        user = sign_in.signed_in_user(cookies) or {}
        role, is_page = sign_in.role_of(user), scope["path"] == url_path("_stcore/stream")
        ended = False

        def holds() -> bool:
            return bool(sign_in.signed_in_user(cookies)) and sign_in.role_of(user) is role

        async def receive_while_it_holds() -> Message:
            nonlocal ended
            coming = asyncio.ensure_future(receive())
            try:
                while holds():
                    await asyncio.wait([coming], timeout=_CHECK_EVERY_S)
                    if coming.done() and holds():
                        return coming.result()
            finally:
                coming.cancel()
            ended = True
            with suppress(OSError, RuntimeError):  # The browser may have left already.
                if is_page:
                    await send({"type": "websocket.send", "bytes": _leave_the_page()})
                await send({"type": "websocket.close", "code": 1008})
            return {"type": "websocket.disconnect", "code": 1008}

        async def send_and_note(message: Message) -> None:
            if is_page and _MEDIA.encode() in (sent := message.get("bytes") or b""):
                for address in _addresses(ForwardMsg.FromString(sent)):
                    _offered[offer := _offer(user, address)] = None
                    _offered.move_to_end(offer)
                while len(_offered) > _ADDRESSES_KEPT:
                    _offered.popitem(last=False)
            if not ended:
                await send(message)

        await self._app(scope, receive_while_it_holds, send_and_note)


def _offer(user: Mapping[str, Any], address: str) -> object:
    return sign_in.identity(user), sign_in.role_of(user), address.rpartition(_MEDIA)[2]


def _addresses(message: Any) -> Iterator[str]:
    """Only fields called `url` count, so that typing an address into a page does not open it."""
    for field, value in message.ListFields():
        for each in value if field.is_repeated else [value]:
            if hasattr(each, "ListFields"):
                yield from _addresses(each)
            elif field.name == "url" and _MEDIA in each:
                yield each


def _leave_the_page() -> bytes:
    """A closed socket alone would leave the last patient on the screen."""
    message = ForwardMsg()
    message.auth_redirect.url = url_path("")
    message.metadata.SetInParent()
    return message.SerializeToString()
