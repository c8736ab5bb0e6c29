"""Calls the loot service's Lua functions. Each takes its keys and one request with named fields."""

from collections.abc import Awaitable, Iterable, Sequence
from pathlib import Path
from typing import Any

import msgpack

from haversack import limits
from haversack.errors import RepeatTooLate
from haversack_kit.link import RedisLink
from haversack_kit.lua import LuaLibrary
from haversack_kit.server.current_call import current_call
from haversack_kit.stored_format import FORMAT
from haversack_loot.storage.keys import Keys

_PACKER = msgpack.Packer(use_bin_type=False)
_READS = dict.fromkeys(("read", "get_pity", "export"), ("no-writes",))
_WRITES = dict.fromkeys(("admit", "record", "set_pity", "import", "offer"), ())
# These free memory, or finish a roll that has been recorded, so they must work while Redis is full.
_TIDYING = dict.fromkeys(
    ("release", "close", "settle", "shorten", "abandon", "overdue", "end_migration", "review_pity", "erase"),
    ("allow-oom",),
)

Call = tuple[Sequence[str], dict[str, object]]
"""A function's keys and its request."""


def _packed(request: dict[str, object]) -> bytes:
    """Lua's msgpack has no binary type, and its strings take any bytes."""
    return _PACKER.pack(request)  # type: ignore[no-any-return]


class Library:
    def __init__(self, link: RedisLink, namespace: str, *, stay_ms: int | None) -> None:
        self.stay_ms = stay_ms
        """As in the settings. None means that there is no ledger."""
        self.link = link
        self.keys = Keys(namespace)
        self._lua = LuaLibrary(
            link,
            "loot",
            Path(__file__).parents[1] / "lua",
            functions=_READS | _WRITES | _TIDYING,
            constants={"FORMAT": FORMAT, "PITY_COUNTERS": limits.PITY_COUNTERS},
        )

    def call(self, function: str, keys: Sequence[str], /, **request: object) -> Awaitable[Any]:
        """Runs lua/functions/FUNCTION.lua, whose heading names its keys, request and replies."""
        return self._lua.call(function, keys, _packed(request))

    def call_each(self, function: str, calls: Iterable[Call]) -> Awaitable[list[Any]]:
        """Runs a function for each call, on one primary. An error is returned in its place."""
        return self._lua.call_each(function, [(keys, (_packed(request),)) for keys, request in calls])

    def too_late_at_ms(self, remembered_ms: int) -> int:
        """Returns `Call.too_late_at` of the call in progress, by Redis's clock."""
        return self.link.clock.ms_at(current_call.get().too_late_at(remembered_ms / 1000))


def too_late() -> RepeatTooLate:
    return RepeatTooLate("the request was first sent too long ago to tell whether it has run")
