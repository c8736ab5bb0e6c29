"""`python -m benchmarks.redis_profile` counts where Redis's instructions go. It needs valgrind.

Counts, unlike times, come out the same on a busy machine, so this is what to tune the Lua against.
"""

import asyncio
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.content import CATALOG, MATERIALS
from benchmarks.moves import Bag
from haversack import AsyncInventory, calls, ops, transaction
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_tools.local.processes import Process
from haversack_tools.local.redis_server import find_program, free_port
from haversack_tools.local.service import LocalService, forget_deployment_settings, ledger_in

OWNERS, ROUNDS = 64, 8
# Redis's C functions, with all that they call. None calls another.
PARTS = {
    "unpacking msgpack": "mp_unpack_full",
    "packing msgpack": "mp_pack",
    "commands that Lua calls": "luaRedisGenericCommand",
    "the append-only file's buffer": "afterCommand",
}


class Profiler:
    def __init__(self, redis: Process, folder: Path, inventory: AsyncInventory) -> None:
        self._redis = redis
        self._folder = folder
        self._inventory = inventory
        self.columns: dict[str, dict[str, int]] = {}

    async def apply(self, transactions: Iterable[Transaction]) -> list[Outcome]:
        return await asyncio.gather(*map(self._inventory.submit, transactions))

    async def count(self, name: str, transactions: list[Transaction]) -> list[Outcome]:
        self._control("--zero")
        outcomes = await self.apply(transactions)
        self._control("--dump")
        costs = _inclusive_costs(max(self._folder.glob("profile.*"), key=lambda path: int(path.suffix[1:])))
        column = {part: costs[function] for part, function in PARTS.items()}
        in_lua = costs["fcallCommand"] - sum(column.values()) + column["the append-only file's buffer"]
        column = {"the rules, the write set and Lua's garbage": in_lua} | column
        column["the network and the rest of Redis"] = costs["TOTALS"] - sum(column.values())
        column["all"] = costs["TOTALS"]
        self.columns[name] = {part: cost // len(transactions) for part, cost in column.items()}
        return outcomes

    def _control(self, option: str) -> None:
        subprocess.run(["callgrind_control", option, str(self._redis.pid)], check=True, capture_output=True)


def _inclusive_costs(profile: Path) -> dict[str, int]:
    command = ["callgrind_annotate", "--inclusive=yes", "--threshold=100", str(profile)]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = re.findall(r"^ *([\d,]+) \(.*?\) +(?:\S*:|PROGRAM )([\w.]+)(?: |$)", listing, re.MULTILINE)
    return {name.partition(".")[0]: int(cost.replace(",", "")) for cost, name in reversed(rows)}


async def play(profiler: Profiler, inventory: AsyncInventory) -> None:
    await inventory.publish_catalog(CATALOG)
    await inventory.create("zone", "zone")
    bags = [Bag(await inventory.create(f"player-{number}", "player")) for number in range(OWNERS)]

    def each(make: Callable[[Bag], Transaction], rounds: int = ROUNDS) -> list[Transaction]:
        return [make(bag) for _ in range(rounds) for bag in bags]

    def move(bag: Bag) -> Transaction:
        bag.next_move().write_to(prepared := Transaction())
        return prepared

    def drop(_: Bag) -> Transaction:
        add = ops.add(MATERIALS[0], to=ops.point("ground", 1.5, 2.5))
        return transaction("zone", add, once_key=calls.new_request_id(), once_key_seconds=600)

    await profiler.apply(each(move, rounds=1))
    await profiler.count("place", each(move))
    drops = await profiler.count("drop", each(drop))
    takes = (ops.exchange(take=dropped.delta.added[0]) for dropped in drops)
    await profiler.count("pickup", each(lambda bag: transaction(bag.owner, next(takes), counterparty="zone")))


async def main() -> None:
    forget_deployment_settings()
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        folder, port = Path(name), str(free_port())
        options = ["--bind", "127.0.0.1", "--port", port, "--dir", name, "--appendonly", "yes", "--save", ""]
        valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/profile"]
        redis = Process("Redis", [*valgrind, find_program(), *options], folder / "redis.log")
        running.callback(redis.kill)
        redis.wait_until(lambda: "Ready to accept" in redis.output())
        settings = {"redis_url": f"redis://127.0.0.1:{port}", "redis_timeout_seconds": 600}
        settings["allow_data_loss"] = True  # This Redis is thrown away, and does not sync each write.
        settings["ledger_url"] = ledger_in(folder)
        service = LocalService("inventory", folder / "inventory.log", settings)
        running.callback(service.stop)
        async with AsyncInventory(service.address, timeout=600, coalesce=True) as inventory:
            profiler = Profiler(redis, folder, inventory)
            await play(profiler, inventory)
    columns = profiler.columns
    print(f"| Thousands of instructions in Redis | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for part in columns["place"]:
        print(f"| {part} | {' | '.join(f'{column[part] / 1000:,.0f}' for column in columns.values())} |")


if __name__ == "__main__":
    asyncio.run(main())
