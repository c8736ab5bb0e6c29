"""Calls the Lua functions, again if they ask for content or upkeep. See lua/runtime/entry.lua."""

import math
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from enum import Enum, auto
from pathlib import Path
from typing import Any

import msgpack

from haversack import limits
from haversack.errors import Unavailable
from haversack_inventory import layout
from haversack_inventory.catalog.compiled import Catalog, WantedPrices
from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage.keys import Keys, OwnerKeys
from haversack_kit.content.versions import Versions
from haversack_kit.link import Argument, RedisFull, RedisLink
from haversack_kit.lua import LuaLibrary
from haversack_kit.server.auth import caller_name
from haversack_kit.server.current_call import LARGE_BYTES, Call, current_call
from haversack_kit.server.turns import turn
from haversack_kit.stored_format import FORMAT

ContentPicker = Callable[[Catalog, WantedPrices | None], bytes]
"""Picks what a call needs from the catalog."""
Try = tuple[Sequence[str], bytes, bytes, Sequence[bytes], Call, float]
"""The keys, content, request, `more`, call and `guarded_seconds` of one call, as `Library.run` has them."""

# 88 random bits a call. Item ids are this and a counter, so they are never derived from a seed.
NONCE_BYTES = 11
NONCES_AT_ONCE = 256
# Enough for the chunks of the largest refit, or a price request from every operation.
MOST_CALLS = 2000
# How long a verdict outlasts its proposal's deadline: more than a promoted replica's clock can lag.
VERDICT_MARGIN_SECONDS = 30

# Reading and deleting must work while Redis is full: they are how an operator gets out of it. They may
# first have to finish an exchange.
FUNCTIONS = dict.fromkeys(("apply", "create", "import", "peek", "prepare"), ()) | dict.fromkeys(
    (
        *("erase", "read", "life", "refit", "restock", "delete"),
        *("decide", "finish", "forget", "balance", "cut", "standing"),
    ),
    ("allow-oom",),
)
# No later write depends on the replies of these, so they need not wait for replicas.
_NOT_DURABLE = {"read", "refit", "forget", "standing"}
# These run first as light calls. The rest run at once, with the full budget.
_START_LIGHT = {"apply", "create", "read", "peek", "prepare"}

CONSTANTS = {name: value for name, value in (vars(limits) | vars(layout)).items() if name.isupper()} | {
    "FORMAT": FORMAT,
    "OWNER_KEYS": len(OwnerKeys._fields),
    "LARGE_BYTES": LARGE_BYTES,
    "ATTRIBUTE_BYTES_IN_TRANSACTION": limits.CARGO_BYTES,  # The SDK's name for it is frozen.
    "EXACT_INTEGER": 2**53 - 1,
    # In the units of lua/runtime/budget.lua. A transaction's is enough to create 1,000 stacks in a grid.
    "WORK_IN_TRANSACTION": 45_000,
    "WORK_IN_LIGHT_CALL": 2_000,
    "WORK_IN_SEARCH": 10_000,
    "WORK_IN_CHUNK": 10_000,
}


class Effort(Enum):
    """Whether a call waits for heavy work's turn. Redis serves nobody else while it does heavy work."""

    UNKNOWN = auto()
    """It runs as a light call, and if that is not enough, again in its turn."""
    LIGHT_ONLY = auto()
    """It ends with the reply "heavy" if a light call is not enough."""
    HEAVY = auto()
    """It runs with the full budget. Its caller already holds the turn."""


def _nonces() -> Iterator[str]:
    while True:
        yield from os.urandom(NONCES_AT_ONCE * NONCE_BYTES).hex(" ", NONCE_BYTES).split()


def bare(catalog: Catalog, _: WantedPrices | None) -> bytes:
    """Returns the content for a call that needs only the catalog's version."""
    return catalog.bare


class Library:
    """The inventory's Lua library. `unlock` completes the exchange that holds an owner's lock.

    `make_room` is called with a call's keys when Redis is full, and returns whether it has freed anything.
    """

    def __init__(
        self,
        link: RedisLink,
        keys: Keys,
        catalogs: Versions[Catalog],
        settings: InventorySettings,
        unlock: Callable[[str], Awaitable[None]],
        make_room: Callable[[Sequence[str]], Awaitable[bool]],
    ) -> None:
        self._link = link
        self._receipt_seconds = settings.receipt_seconds
        self._unlock = unlock
        self._make_room = make_room
        self._keys = keys
        self._nonces = _nonces()
        self._catalogs = catalogs
        self._lua = LuaLibrary(
            link, "inventory", Path(__file__).parents[1] / "lua", functions=FUNCTIONS, constants=CONSTANTS
        )
        # In the order that lua/runtime/settings.lua reads them.
        seconds = [settings.receipt_seconds, settings.remembered_seconds, settings.delta_log_seconds]
        seconds += [settings.exchange_seconds, VERDICT_MARGIN_SECONDS] if link.is_cluster else []
        lengths = [0 if settings.has_ledger else settings.history_length, settings.delta_log_length]
        self._settings = msgpack.packb(lengths + [math.ceil(each * 1000) for each in seconds])

    async def run(
        self,
        function: str,
        keys: Sequence[str],
        request: bytes,
        *more: bytes,
        content: ContentPicker = bare,
        stop_at_lock: bool = False,
        effort: Effort = Effort.UNKNOWN,
        guarded_seconds: float = 0,
        reply: list[Any] | None = None,
    ) -> list[Any]:
        """Calls a function until it needs nothing more, and returns its last reply.

        The first of `more` is the request's fingerprint. `guarded_seconds` is how long something other than
        its receipt keeps the request from running twice. `reply` is that of a first call, from `try_each`.
        """
        prices: WantedPrices | None = None
        is_light = function in _START_LIGHT and effort is not Effort.HEAVY
        too_late_at = self._too_late_at(current_call.get(), guarded_seconds)
        for _ in range(MOST_CALLS):
            args = content(self._catalogs.latest.compiled, prices), request, more, too_late_at
            try:
                reply = reply or await self._call(function, keys, *args, is_light=is_light)
                if reply[0] == b"heavy" and effort is Effort.UNKNOWN:
                    async with self.turn_at(keys[0]):
                        reply = await self._call(function, keys, *args)
            except RedisFull:
                if not await self._make_room(keys):
                    raise
                reply = None
                continue
            match reply[0]:
                case b"refit":
                    await self._refit(msgpack.unpackb(reply[1]))
                case b"restock":
                    await self._restock(msgpack.unpackb(reply[1]))
                case b"prices":
                    wanted = msgpack.unpackb(reply[1])
                    prices = wanted["vendor"], {*wanted["definitions"], *(prices[1] if prices else ())}
                case b"locked" if not stop_at_lock:
                    await self._unlock(msgpack.unpackb(reply[1])["owner"])
                case word if word != b"again":
                    return reply
            reply = None
        raise Unavailable("the owner is still being brought up to date")

    async def try_each(self, function: str, tries: Sequence[Try]) -> list[Any]:
        """Makes the first, light call for each, all together. An error is returned in its place."""
        calls = [
            (keys, self._args(content, request, more, self._too_late_at(call, guarded_seconds), True))
            for keys, content, request, more, call, guarded_seconds in tries
        ]
        return await self._lua.call_each(function, calls)

    def _too_late_at(self, call: Call, guarded_seconds: float) -> float:
        return call.too_late_at(max(self._receipt_seconds, guarded_seconds))

    async def _refit(self, report: dict[str, Any]) -> None:
        """Refreshes this process's catalog, and starts to refit the owner if its version still differs."""
        catalog = (await self._catalogs.refresh()).compiled
        if catalog.version != report["from_version"]:
            content = catalog.for_refit(report["template"], report.pop("definitions"))
            await self._keep_up("refit", content, report)

    async def _restock(self, report: dict[str, Any]) -> None:
        content = self._catalogs.latest.compiled.for_creation(report["template"])
        await self._keep_up("restock", content, report)

    async def _keep_up(self, function: str, content: bytes, report: dict[str, Any]) -> None:
        """Runs upkeep, which nothing may refuse. A refusal is a fault in a rule, and would recur."""
        reply = await self._call(function, self._keys.owner(report["owner"]), content, msgpack.packb(report))
        if reply[0] == b"answered":
            raise RuntimeError(f"a {function} was refused: {msgpack.unpackb(reply[1])['refusal']['reason']}")

    def turn_at(self, owner_key: str, *, reads: bool = False) -> AbstractAsyncContextManager[None]:
        """Returns the turn for heavy work on the owner whose first key this is."""
        return turn(self._link.primary_of(owner_key), owner_key, reads=reads)

    def _call(
        self,
        function: str,
        keys: Sequence[str],
        content: bytes,
        request: bytes,
        more: Sequence[bytes] = (),
        too_late_at: float = math.inf,
        *,
        is_light: bool = False,
    ) -> Awaitable[Any]:
        args = self._args(content, request, more, too_late_at, is_light)
        return self._lua.call(function, keys, *args, durable=function not in _NOT_DURABLE)

    def _args(
        self, content: bytes, request: bytes, more: Sequence[bytes], too_late_at: float, is_light: bool
    ) -> Sequence[Argument]:
        """In the order that lua/runtime/request.lua reads them."""
        terms = "1" if is_light else "", self._link.clock.ms_at(too_late_at) if too_late_at < math.inf else ""
        return self._settings, content, next(self._nonces), caller_name.get(), *terms, request, *more
