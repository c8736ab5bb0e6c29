"""`GetOdds` as a game server calls it, on a table that the service has not yet compiled."""

import time
from typing import Any

from benchmarks.load import WrongAnswer
from haversack import AsyncInventory, AsyncLoot
from haversack_tools.local.stack import Stack

CALL_SECONDS = 60


async def seconds(stack: Stack, tables: dict[str, Any], rounds: int) -> list[float]:
    """By the clock, of the first call on the table named top after each publish."""
    names = [entry["item"] for table in tables.values() for entry in table["entries"] if "item" in entry]
    items = {name: {"name": name.title()} for name in names}
    async with (
        AsyncInventory(stack.inventory_address, timeout=CALL_SECONDS) as inventory,
        AsyncLoot(stack.loot_address, timeout=CALL_SECONDS) as loot,
    ):
        await inventory.publish_catalog({"items": items})
        taken = []
        for number in range(rounds):
            await loot.publish_tables({"tables": tables | {"top": tables["top"] | {"name": str(number)}}})
            started = time.perf_counter()
            answer = await loot.get_odds(table="top")
            taken.append(time.perf_counter() - started)
            if len(answer.items) != len(items):
                raise WrongAnswer(f"GetOdds gave {len(answer.items):,} of {len(items):,} items")
    return taken
