"""A Sentinel or a cluster node, asked where the primaries are."""

import asyncio
from typing import Any

from haversack_kit.link.wire import Argument, Dialler, Wire
from haversack_kit.settings import Address

PATIENCE_SECONDS = 1


class NodeClient:
    """Asks one node, connecting when it must. `greetings` replace the URL's user and password."""

    def __init__(self, dialler: Dialler, address: Address, greetings: list[Any] | None = None) -> None:
        self.address = address
        self._dialler = dialler
        self._greetings = greetings
        self._wire: Wire | None = None

    async def ask(self, *commands: tuple[Argument, ...]) -> list[Any]:
        async with asyncio.timeout(PATIENCE_SECONDS):
            if not (self._wire and self._wire.is_open):
                self._wire = await self._dialler.open(self.address, self._greetings)
            return [await self._wire.ask(*command) for command in commands]

    def close(self) -> None:
        if self._wire:
            self._wire.close()
