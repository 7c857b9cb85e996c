"""Who is asking. On a shared server, a token in a cookie owns a visitor's runs."""

import hashlib
import os
import re
import secrets
from collections.abc import Mapping
from functools import cache

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mlcore.runs.storage.home import LOCAL_OWNER

COOKIE = "rulescope_visitor"
_LIFETIME = 400 * 24 * 3600  # The most that browsers allow.


@cache
def is_shared() -> bool:
    """Whether each browser is a visitor of its own. If not, all are the computer's one user."""
    is_private = st.get_option("server.address") in ("127.0.0.1", "::1", "localhost")
    return bool(os.environ.get("RULESCOPE_SHARED")) or not is_private


def owner() -> str:
    """Return the name that the visitor's runs are stored under. It does not reveal the token."""
    if not is_shared():
        return LOCAL_OWNER
    if "owner" not in st.session_state:
        st.session_state.owner = hashlib.sha256(_token(st.context.cookies).encode()).hexdigest()[
            :32
        ]
    return st.session_state.owner


def will_be_forgotten() -> bool:
    return is_shared() and COOKIE not in st.context.cookies


def give_cookies(app: ASGIApp) -> ASGIApp:
    """Middleware that hands out, or renews, the token with each page."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                base = st.get_option("server.baseUrlPath").strip("/")
                cookie = f"{COOKIE}={_token(request.cookies)}; Max-Age={_LIFETIME}; Path=/{base}"
                flags = "; HttpOnly; SameSite=Lax" + "; Secure" * (scope["scheme"] == "https")
                MutableHeaders(scope=message).append("set-cookie", cookie + flags)
            await send(message)

        if scope["type"] == "http" and is_shared():
            request = HTTPConnection(scope)
            if "text/html" in request.headers.get("accept", ""):
                return await app(scope, receive, send_with_cookie)
        return await app(scope, receive, send)

    return respond


def _token(cookies: Mapping[str, str]) -> str:
    token = cookies.get(COOKIE, "")
    return token if re.fullmatch("[0-9a-f]{64}", token) else secrets.token_hex(32)
