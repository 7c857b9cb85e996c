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
_COOKIE_SECONDS = 400 * 24 * 3600  # The most that browsers allow.


@cache
def is_shared() -> bool:
    """Whether each browser is a separate visitor. If not, all are the computer's one user."""
    is_private = st.get_option("server.address") in ("127.0.0.1", "::1", "localhost")
    return bool(os.environ.get("RULESCOPE_SHARED")) or not is_private


def owner() -> str:
    """Return the name that the visitor's runs are stored under. It does not reveal the token."""
    if not is_shared():
        return LOCAL_OWNER
    if "owner" not in st.session_state:  # Without a cookie, each call would make a new token.
        token = _given_or_new_token(st.context.cookies)
        st.session_state.owner = hashlib.sha256(token.encode()).hexdigest()[:32]
    return st.session_state.owner


def will_be_forgotten() -> bool:
    """Whether the browser sent no cookie, so that a reload will make it a new visitor."""
    return is_shared() and COOKIE not in st.context.cookies


def give_cookies(app: ASGIApp) -> ASGIApp:
    """Middleware that hands out, or renews, the token with each page."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not is_shared():
            return await app(scope, receive, send)
        request = HTTPConnection(scope)
        if "text/html" not in request.headers.get("accept", ""):
            return await app(scope, receive, send)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("set-cookie", _cookie_header(request))
            await send(message)

        return await app(scope, receive, send_with_cookie)

    return respond


def _cookie_header(request: HTTPConnection) -> str:
    base_path = st.get_option("server.baseUrlPath").strip("/")
    parts = [
        f"{COOKIE}={_given_or_new_token(request.cookies)}",
        f"Max-Age={_COOKIE_SECONDS}",
        f"Path=/{base_path}",
        "HttpOnly",
        "SameSite=Lax",
    ]
    if request.scope["scheme"] == "https":
        parts.append("Secure")
    return "; ".join(parts)


def _given_or_new_token(cookies: Mapping[str, str]) -> str:
    token = cookies.get(COOKIE, "")
    return token if re.fullmatch("[0-9a-f]{64}", token) else secrets.token_hex(32)
