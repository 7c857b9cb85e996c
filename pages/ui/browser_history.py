"""The browser's Back and Forward, which move between pages and between lessons."""

from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime.scriptrunner import get_script_run_ctx

_SCRIPT = b"<script>%s</script>" % Path(__file__).with_suffix(".js").read_bytes()


def has_moved() -> bool:
    """Whether Back or Forward caused this drawing. An address that merely lags looks the same."""
    return getattr(get_script_run_ctx(), "is_history_navigation", False)


def add_script(app: ASGIApp) -> ASGIApp:
    """Middleware that ends Streamlit's HTML with our script. An element would load too late."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in Headers(scope=scope).get("accept", ""):
            return await app(scope, receive, send)
        ending = b""

        async def send_with_script(message: Message) -> None:
            nonlocal ending
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                is_html = headers.get("content-type", "").startswith("text/html")
                if is_html and "content-disposition" not in headers:  # Not a downloaded report.
                    ending = _SCRIPT
                    del headers["content-length"]
            elif ending and not message.get("more_body"):
                message["body"] += ending
            await send(message)

        # The answer must be neither compressed nor "use the copy that you have".
        for name in ("accept-encoding", "if-none-match", "if-modified-since"):
            del MutableHeaders(scope=scope)[name]
        return await app(scope, receive, send_with_script)

    return respond
