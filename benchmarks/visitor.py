"""A visitor who speaks Streamlit's protocol as a browser does, but draws nothing.

Twenty real browsers would take the two cores from the server that they are meant to measure.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

from pages.state.visitors import COOKIE

PATIENCE_SECONDS = 300


class Visitor:
    def __init__(self, socket: ClientConnection, query: str) -> None:
        self.errors: list[str] = []
        self._socket, self._query, self._page = socket, query, dict[str, Any]()
        self._text, self._is_settled = "", False
        self._widgets: dict[str, str] = {}
        self._timers: dict[str, asyncio.Task[None]] = {}
        self._news = asyncio.Condition()

    async def go(self, page: str) -> None:
        self._page = {"page_name": page}
        await self._act()

    async def use(self, label: str, **value: Any) -> None:
        await self._act(WidgetState(id=self._widgets[label], **value))

    async def sees(self, text: str) -> None:
        """Wait for a text in what has come since the last action, and for that page's end."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), self._news:
                await self._news.wait_for(lambda: text in self._text and self._is_settled)
        except TimeoutError:
            self.errors.append(f"No {text!r} came to {self._query}: {self._text[-600:]!r}")

    async def listen(self) -> None:
        async for content in self._socket:
            assert isinstance(content, bytes)
            self._take(ForwardMsg.FromString(content))
            async with self._news:
                self._news.notify_all()

    def stop_timers(self) -> None:
        while self._timers:
            self._timers.popitem()[1].cancel()

    async def _act(self, *changed: WidgetState) -> None:
        self._text, self._is_settled = "", False
        await self._rerun(widget_states={"widgets": changed})

    async def _rerun(self, **options: Any) -> None:
        state = ClientState(query_string=self._query, **self._page, **options)
        await self._socket.send(BackMsg(rerun_script=state).SerializeToString())

    async def _tick(self, seconds: float, fragment: str) -> None:
        while True:
            await asyncio.sleep(seconds)
            await self._rerun(fragment_id=fragment, is_auto_rerun=True)

    def _take(self, message: ForwardMsg) -> None:
        match message.WhichOneof("type"):
            case "new_session" if not message.metadata.run.fragment_ids:
                self.stop_timers()
                self._text, self._is_settled = "", False
            case "script_finished":
                self._is_settled |= message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
            case "navigation":
                self._page = {"page_script_hash": message.navigation.page_script_hash}
            case "page_info_changed":
                self._query = message.page_info_changed.query_string
            case "auto_rerun" if (fragment := message.auto_rerun.fragment_id) not in self._timers:
                ticking = self._tick(message.auto_rerun.interval, fragment)
                self._timers[fragment] = asyncio.create_task(ticking)
            case "delta" if kind := message.delta.new_element.WhichOneof("type"):
                element = getattr(message.delta.new_element, kind)
                self._text += (body := getattr(element, "body", ""))
                if kind == "exception" or 'role="alert"' in body:
                    self.errors.append(str(element))
                if hasattr(element, "id") and hasattr(element, "label"):
                    self._widgets[element.label] = element.id


@asynccontextmanager
async def arrive(url: str, query: str) -> AsyncIterator[Visitor]:
    async with (
        connect(
            f"{url.replace('http', 'ws', 1)}/_stcore/stream",
            additional_headers={"Cookie": f"{COOKIE}={secrets.token_hex(32)}"},
            max_size=None,
            open_timeout=PATIENCE_SECONDS,
            ping_interval=None,
            proxy=None,
        ) as socket,
        asyncio.TaskGroup() as tasks,
    ):
        visitor = Visitor(socket, query)
        listening = tasks.create_task(visitor.listen())
        try:
            yield visitor
        finally:
            listening.cancel()
            visitor.stop_timers()
