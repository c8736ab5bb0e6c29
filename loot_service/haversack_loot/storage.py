"""The loot service's Redis: the link, the keys and the Lua library."""

import math
from pathlib import Path

from haversack import limits
from haversack.errors import NewerFormat
from haversack_kit.link import RedisLink
from haversack_kit.lua import LuaLibrary
from haversack_loot.keys import Keys

FORMAT = 1

_READS = ("read", "get_pity", "export")
_WRITES = (
    *("admit", "release", "spend", "review_once_keys"),
    *("record", "mark", "abandon", "overdue"),
    *("set_pity", "review_pity", "import", "erase"),
)


class Storage:
    def __init__(self, link: RedisLink, namespace: str) -> None:
        self.link = link
        self.keys = Keys(namespace)
        self.lua = LuaLibrary(
            link,
            Path(__file__).with_name("lua"),
            functions=dict.fromkeys(_READS, ("no-writes",)) | dict.fromkeys(_WRITES, ()),
            constants={"FORMAT": FORMAT, "PITY_COUNTERS": limits.PITY_COUNTERS},
        )


def require_known_format(stored_format: int) -> None:
    if stored_format > FORMAT:
        raise NewerFormat(f"the data is in format {stored_format}; this release reads up to {FORMAT}")


def in_ms(seconds: float) -> int:
    return math.ceil(seconds * 1000)
