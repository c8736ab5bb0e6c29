"""A game server that shows each player their inventory and the ground, and acts on their clicks.

docs/players.md describes it. With `make run` going: python examples/relay/relay.py ada bo
"""

import argparse
import asyncio
import secrets
from contextlib import suppress
from typing import Any, Literal

from aiohttp import WSMsgType, web
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from haversack import (
    AsyncInventory,
    AsyncLoot,
    AsyncMirror,
    InventoryView,
    attributes_of,
    errors,
    events,
    ops,
)
from haversack.v1.state_pb2 import Item, Position

ZONE = "relay-meadow"
GRIDS = ("bag", "stash")
"""Where a click may take an item from, and put it."""
SHOWN_CONTAINERS = (*GRIDS, "wallet", "ground")
SHOWN_ATTRIBUTES = ("fuel", "durability")
"""Any other is the server's secret, such as the curse on a ring that nobody has identified."""
CLICK_SECONDS = 0.05
LOGIN_SECONDS = 10


class Cell(BaseModel, extra="forbid"):
    container: Literal["bag", "stash"]
    x: int = Field(ge=0, lt=1000)
    y: int = Field(ge=0, lt=1000)


class Move(BaseModel, extra="forbid"):
    do: Literal["move"]
    item: str
    seen_at: Cell
    to: Cell


class Pickup(BaseModel, extra="forbid"):
    do: Literal["pickup"]
    item: str


class Resync(BaseModel, extra="forbid"):
    do: Literal["resync"]


# All that a player can say. None of it names an owner, a count or an operation.
CLICK = TypeAdapter[Move | Pickup | Resync](Move | Pickup | Resync)


class Session:
    """One player's connection."""

    def __init__(self, relay: "Relay", player: str, socket: web.WebSocketResponse) -> None:
        self.relay, self.player, self.socket = relay, player, socket
        self._sent: dict[str, Any] | None = None
        self._changed = asyncio.Event()

    async def run(self) -> None:
        stop_listening = self.relay.mirror.on(events.ContentsChanged, self._on_change)
        sending = asyncio.create_task(self._send_changes())
        try:
            async for message in self.socket:
                try:
                    await self._act(
                        CLICK.validate_json(message.data if message.type is WSMsgType.TEXT else "")
                    )
                except ValidationError:
                    await self.socket.send_json({"refused": "INVALID_REQUEST"})
                except errors.HaversackError as error:
                    # Only the reason: a message may tell of what is hidden.
                    await self.socket.send_json({"refused": error.reason})
                await asyncio.sleep(CLICK_SECONDS)
        finally:
            stop_listening()
            sending.cancel()

    async def _act(self, click: Move | Pickup | Resync) -> None:
        """The owner always comes from the session, so a click can touch nobody else's items."""
        match click:
            case Move(item=item, seen_at=seen, to=to):
                as_seen = ops.ref(item, at=self._position(seen, item))
                await self.relay.inventory.apply(self.player, ops.place(as_seen, self._position(to, item)))
            case Pickup(item=item) if item in self._visible():
                await self.relay.loot.pickup(self.player, ZONE, item)
            case Pickup():
                raise errors.ItemNotFound("a hidden drop is answered as one that does not exist")
            case Resync():
                self._sent = None
                self._changed.set()

    def _position(self, cell: Cell, item_id: str) -> Position:
        """Keeps the way that the item is turned."""
        item = self.relay.mirror[self.player].item(item_id)
        return ops.cell(cell.container, cell.x, cell.y, item.position.cell.rotation if item else 0)

    def _on_change(self, event: events.ContentsChanged) -> None:
        if event.owner in (self.player, ZONE):
            self._changed.set()

    async def _send_changes(self) -> None:
        """Sends what differs from the last message. A slow player gets fewer messages; no queue grows."""
        number = 0
        while True:
            self._changed.clear()
            is_whole, before, now = self._sent is None, self._sent or {}, self._visible()
            self._sent = now
            items = {key: item for key, item in now.items() if before.get(key) != item}
            gone = [key for key in before if key not in now]
            if is_whole or items or gone:
                number += 1
                whole = {"grids": self._grids()} if is_whole else {}
                with suppress(ConnectionError):
                    await self.socket.send_json({"number": number, "items": items, "gone": gone} | whole)
            await self._changed.wait()

    def _grids(self) -> dict[str, tuple[int, int]]:
        containers = self.relay.mirror[self.player].containers
        return {name: (containers[name].spec.width, containers[name].spec.height) for name in GRIDS}

    def _visible(self) -> dict[str, Any]:
        views = filter(None, map(self.relay.mirror.get, (self.player, ZONE)))
        return {item.id: shown(view, item) for view in views for item in view.items() if self._may_see(item)}

    def _may_see(self, item: Item) -> bool:
        is_anothers = bool(item.reserved_for) and self.player not in item.reserved_for
        return item.position.container in SHOWN_CONTAINERS and not is_anothers


def shown(view: InventoryView, item: Item) -> dict[str, Any]:
    """Lists what a player sees of an item, so that a field added later stays hidden."""
    return {
        "name": view.rules(item).name,
        "count": item.count,
        "attributes": {
            name: value for name, value in attributes_of(item).items() if name in SHOWN_ATTRIBUTES
        },
        "at": {"container": item.position.container, "x": item.position.cell.x, "y": item.position.cell.y},
        "cells": view.cells(item),
    }


class Relay:
    def __init__(self, inventory: AsyncInventory, loot: AsyncLoot, mirror: AsyncMirror) -> None:
        self.inventory, self.loot, self.mirror = inventory, loot, mirror
        self._players: dict[str, str] = {}

    async def admit(self, player: str) -> str:
        """Stands in for the game's login, and returns the player's ticket."""
        await self.inventory.create(player, "player")
        await self.mirror.follow(player)
        await self.loot.drop(ZONE, (0, 0), source="altar", terms=ops.drop_terms(reserved_for=player))
        ticket = secrets.token_hex(16)
        self._players[ticket] = player
        return ticket

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(max_msg_size=1024, heartbeat=20)
        await socket.prepare(request)
        with suppress(TimeoutError, TypeError, ConnectionError):
            if player := self._players.get(await socket.receive_str(timeout=LOGIN_SECONDS)):
                await Session(self, player, socket).run()
        return socket


async def main(players: list[str], port: int) -> None:
    async with AsyncInventory() as inventory, AsyncLoot() as loot, AsyncMirror(inventory) as mirror:
        await inventory.create(ZONE, "zone")
        await mirror.follow(ZONE)
        relay, application = Relay(inventory, loot, mirror), web.Application()
        application.router.add_get("/", relay.connect)
        runner = web.AppRunner(application)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        for player in players:
            print(f"{player}: --url=ws://127.0.0.1:{port}/ --ticket={await relay.admit(player)}", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="+")
    parser.add_argument("--port", type=int, default=8760)
    arguments = parser.parse_args()
    with suppress(KeyboardInterrupt):
        asyncio.run(main(arguments.players, arguments.port))
