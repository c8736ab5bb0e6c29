"""Keeps each channel subscribed at the primary that holds its slot, wherever that slot goes."""

import asyncio

from haversack.errors import Unavailable
from haversack_inventory.watch.connection import TEND_SECONDS, Connection, Listener
from haversack_kit.link import RedisLink
from haversack_kit.link.pipe import Pipe
from haversack_kit.link.slots import slot_of


class Subscriber:
    def __init__(self, link: RedisLink, listener: Listener) -> None:
        self._link = link
        self._listener = listener
        self._connections: dict[Pipe, Connection] = {}
        self._homes: dict[bytes, Connection | None] = {}
        self._has_homeless = False

    def subscribe(self, channel: bytes) -> None:
        self._homes[channel] = None
        self._send_home(channel)

    def unsubscribe(self, channel: bytes) -> None:
        if connection := self._homes.pop(channel):
            connection.unsubscribe(channel)

    async def run(self) -> None:
        topology = self._link.topology
        followed = -1
        try:
            while True:
                await asyncio.sleep(TEND_SECONDS)
                if self._has_homeless:
                    await topology.refresh()
                elif followed == topology.changes:
                    continue
                followed, self._has_homeless = topology.changes, False
                self._listener.on_unreachable({each for each in self._homes if not self._send_home(each)})
        except asyncio.CancelledError:
            for connection in self._connections.values():
                connection.close()
            raise

    def _send_home(self, channel: bytes) -> bool:
        """False if no primary is known for the channel."""
        try:
            pipe = self._link.topology.pipe_for(slot_of(channel))
        except Unavailable:
            self._has_homeless = True
            return False
        if pipe not in self._connections:
            self._connections[pipe] = Connection(pipe.server, self._listener, self._link.timeout_seconds)
        old, new = self._homes[channel], self._connections[pipe]
        if old is not new:
            if old:
                old.unsubscribe(channel)
            new.subscribe(channel)
            self._homes[channel] = new
        return True
