"""Walks the keys slowly, to complete the exchanges that a crash left where no call meets them."""

import asyncio
import contextlib
import logging

from haversack.errors import Unavailable
from haversack_inventory.storage.cluster.completer import Completer
from haversack_inventory.storage.keys import Keys
from haversack_kit.link import ErrorReply, RedisLink
from haversack_kit.link.scan import KeyScan
from haversack_kit.lua import ScriptFailed

log = logging.getLogger(__name__)

KEYS_PER_STEP = 1000
NO_EXPIRY = -1


class Sweeper:
    def __init__(self, link: RedisLink, keys: Keys, completer: Completer, pause_seconds: float) -> None:
        self._link = link
        self._keys = keys
        self._completer = completer
        self._pause_seconds = pause_seconds

    async def run(self) -> None:
        while True:
            scan = KeyScan(self._link, self._keys.exchanges_pattern)
            with contextlib.suppress(Unavailable):  # Starting again keeps the healthy shards swept.
                while not scan.is_finished:
                    await asyncio.sleep(self._pause_seconds)
                    await asyncio.gather(*map(self._sweep, await scan.step(KEYS_PER_STEP)))

    async def _sweep(self, key: bytes) -> None:
        owner = self._keys.owner_of(key)
        try:
            if key.decode() == self._keys.owner(owner).lock:
                await self._completer.unlock(owner)
            elif await self._link.ask("PTTL", key) == NO_EXPIRY:
                await self._forget_once_finished(key.decode())
        except Unavailable:
            pass  # The next walk will find it again.
        except (ScriptFailed, ErrorReply) as error:
            log.error("an exchange stays unfinished", extra={"owner": owner}, exc_info=error)

    async def _forget_once_finished(self, verdict_key: str) -> None:
        """Completes any exchange of the verdict's actor, and then lets the verdict expire.

        A verdict is stored after its lock, so an actor that has been unlocked since has finished with it.
        """
        if actor := await self._link.ask("HGET", verdict_key, "actor"):
            await self._completer.unlock(actor.decode())
            await self._completer.forget(verdict_key)
