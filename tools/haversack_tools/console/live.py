"""One tab's WebSocket.

The tab opens with a `Greeting`, and then sends moves. Each gets one answer, in order, and whatever the move
changed is sent before its answer. Changes by anyone else are sent as they come.
"""

import asyncio
from contextlib import suppress
from typing import Annotated

from pydantic import Field, TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from haversack import AsyncCursor, AsyncInventory, AsyncLoot, AsyncMirror, InventoryView, errors
from haversack_tools.console import forms
from haversack_tools.console.answers import Json, failure_json
from haversack_tools.console.moves import AnyMove, Move, ReadCatalog
from haversack_tools.console.pictures import owner_json
from haversack_tools.console.tab import NOTE, Tab

GREETING_SECONDS = 10
# A busy zone changes faster than anyone can see, so its changes are sent together.
REDRAW_SECONDS = 0.03


class Greeting(forms.Form):
    token: str = ""
    owner: forms.Id
    others: Annotated[list[forms.Id], Field(max_length=2)] = Field(default_factory=list)
    """A zone, and a chest or a vendor."""
    editing: bool = False
    reason: Annotated[str, Field(max_length=200)] = ""


_GREETING = TypeAdapter(Greeting)
_MOVE: TypeAdapter[Move] = TypeAdapter(AnyMove)


async def connect(socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect):
        await socket.accept()
        try:
            await _play(socket)
        except errors.HaversackError as error:
            await _send(socket, {"type": "failure"} | failure_json(error))
            await socket.close()


async def _play(socket: WebSocket) -> None:
    try:
        greeting = forms.read(_GREETING, await asyncio.wait_for(_receive(socket), GREETING_SECONDS))
    except TimeoutError:
        raise errors.Unavailable("no greeting came") from None
    visitor = await run_in_threadpool(socket.app.state.admission.admit, greeting.token)
    owners = list(dict.fromkeys([greeting.owner, *greeting.others]))
    async with (
        visitor.connect(AsyncInventory) as inventory,
        visitor.connect(AsyncLoot) as loot,
        AsyncMirror(inventory, owners) as mirror,
    ):
        note = f"{NOTE}: {greeting.reason}" if greeting.reason else NOTE
        with AsyncCursor(mirror, greeting.owner, catalog=await inventory.get_catalog(), note=note) as cursor:
            await _Connection(socket, Tab(cursor, loot, greeting.editing, note), owners).run()


async def _receive(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or message.get("bytes") or ""


async def _send(socket: WebSocket, message: Json) -> None:
    try:
        await socket.send_json(message)
    except RuntimeError:  # Starlette's and uvicorn's word for a socket that they already know to be closed.
        raise WebSocketDisconnect from None


class _Connection:
    def __init__(self, socket: WebSocket, tab: Tab, owners: list[str]) -> None:
        self._socket = socket
        self._tab = tab
        self._mirror = tab.cursor.mirror
        self._owners = owners
        self._sending = asyncio.Lock()
        self._shown: dict[str, InventoryView | None] = {}
        self._shown_catalog = tab.catalog
        self._shown_state: Json = {}

    async def run(self) -> None:
        tasks = [asyncio.create_task(work) for work in (self._answer_moves(), self._follow_mirror())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _answer_moves(self) -> None:
        while True:
            sent = await _receive(self._socket)
            try:
                move = forms.read(_MOVE, sent)
                if not (self._tab.is_editing or isinstance(move, ReadCatalog)):
                    raise errors.AccessDenied("editing is off, so nothing was changed")
                answer = await move.make(self._tab) or {}
            except errors.HaversackError as error:
                answer = failure_json(error)
            await self._send_changes()
            await _send(self._socket, {"type": "answer"} | answer)

    async def _follow_mirror(self) -> None:
        """Sends the page each change, until the stream is refused, as when its token is withdrawn."""
        while True:
            await self._send_changes()
            await asyncio.sleep(REDRAW_SECONDS)
            with suppress(errors.Unavailable):
                await self._mirror.wait_until(self._is_behind)

    def _state(self) -> Json:
        held = self._tab.cursor.held_item
        return {
            "live": self._mirror.live,
            "held": held.id if held else None,
            "rotation": self._tab.cursor.rotation,
        }

    def _changed_views(self) -> dict[str, InventoryView | None]:
        views = {owner: self._mirror.get(owner) for owner in self._owners}
        return {
            owner: view
            for owner, view in views.items()
            if owner not in self._shown or self._shown[owner] is not view
        }

    def _is_behind(self) -> bool:
        return bool(self._changed_views()) or self._state() != self._shown_state

    async def _send_changes(self) -> None:
        async with self._sending:
            if self._tab.catalog is not self._shown_catalog:  # Prices and rarities may differ.
                self._shown, self._shown_catalog = {}, self._tab.catalog
            if not self._is_behind():
                return
            changed, self._shown_state = self._changed_views(), self._state()
            owners = [{"id": owner, "changes": self._changes(owner, view)} for owner, view in changed.items()]
            self._shown |= changed
            await _send(self._socket, {"type": "state", "owners": owners} | self._shown_state)

    def _changes(self, owner: str, view: InventoryView | None) -> Json | None:
        return owner_json(view, self._shown.get(owner), self._tab.catalog) if view else None
