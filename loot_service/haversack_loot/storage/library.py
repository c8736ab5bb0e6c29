"""The loot service's Redis: the link, the keys and the Lua library."""

import math
from pathlib import Path

from haversack import limits
from haversack.errors import NewerFormat, RepeatTooLate
from haversack_kit.link import RedisLink
from haversack_kit.lua import LuaLibrary
from haversack_kit.server.current_call import current_call
from haversack_loot.storage.keys import Keys

FORMAT = 1

_READS = dict.fromkeys(("read", "get_pity", "export"), ("no-writes",))
_WRITES = dict.fromkeys(("admit", "record", "set_pity", "import"), ())
# These free memory, or finish a roll that has been recorded, so they must work while Redis is full.
_TIDYING = dict.fromkeys(
    ("release", "spend", "mark", "shorten", "abandon", "overdue", "review_once_keys", "review_pity", "erase"),
    ("allow-oom",),
)


class Storage:
    def __init__(self, link: RedisLink, namespace: str) -> None:
        self.link = link
        self.keys = Keys(namespace)
        self.lua = LuaLibrary(
            link,
            "loot",
            Path(__file__).parents[1] / "lua",
            functions=_READS | _WRITES | _TIDYING,
            constants={"FORMAT": FORMAT, "PITY_COUNTERS": limits.PITY_COUNTERS},
        )

    def too_late_at_ms(self, remembered_ms: int) -> int:
        """`Call.too_late_at` of the call in progress, by Redis's clock."""
        return self.link.clock.ms_at(current_call.get().too_late_at(remembered_ms / 1000))


def too_late() -> RepeatTooLate:
    return RepeatTooLate("the request was first sent too long ago to tell whether it has run")


def require_known_format(stored_format: int) -> None:
    if stored_format > FORMAT:
        raise NewerFormat(f"the data is in format {stored_format}; this release reads up to {FORMAT}")


def in_ms(seconds: float) -> int:
    return math.ceil(seconds * 1000)
