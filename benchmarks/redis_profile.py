"""`python -m benchmarks.redis_profile` counts where Redis's instructions go. It needs valgrind.

Counts, unlike times, come out the same on a busy machine, so this is what to tune the Lua against.
"""

import asyncio
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, Literal, cast

import grpc
from redis import Redis

from benchmarks.commits import ServiceFrom
from benchmarks.content import CATALOG, MATERIALS, TABLES
from benchmarks.kills import Hunter, Method
from benchmarks.moves import BATCH, Bag
from chaos.waiting import until
from haversack import AsyncInventory, AsyncLoot, calls, ops, transaction
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process
from haversack_tools.local.redis_server import find_program
from haversack_tools.local.service import LocalService, forget_deployment_settings, ledger_in

OWNERS, ZONES, ROUNDS = 64, 6, 8
POLL_SECONDS = 0.2
PATIENCE_SECONDS = 1800  # Redis is far slower under valgrind.
_until = partial(until, patience=PATIENCE_SECONDS, poll=POLL_SECONDS)
KILL, ARCHIVING = "a kill and its pickup", "archiving a pickup"
# Redis's C functions, with all that they call. None calls another.
PARTS = {
    "unpacking msgpack": "mp_unpack_full",
    "packing msgpack": "mp_pack",
    "commands that Lua calls": "luaRedisGenericCommand",
    "the append-only file's buffer": "afterCommand",
}


class Profiler:
    def __init__(self, redis: Process, url: str, folder: Path, inventory: AsyncInventory) -> None:
        self._redis = redis
        self._client = Redis.from_url(url, socket_timeout=PATIENCE_SECONDS)
        self._folder = folder
        self._inventory = inventory
        self.columns: dict[str, dict[str, int]] = {}

    async def apply(self, transactions: list[Transaction]) -> list[Outcome]:
        """Sends them in batches, one after another."""
        outcomes: list[Any] = []
        for start in range(0, len(transactions), BATCH):
            outcomes += await self._inventory.batch_apply(transactions[start : start + BATCH])
        if failures := [each for each in outcomes if isinstance(each, Exception)]:
            raise failures[0]
        return outcomes

    async def count(self, name: str, transactions: list[Transaction]) -> list[Outcome]:
        self._control("--zero")
        outcomes = await self.apply(transactions)
        self._add_column(name, len(transactions))
        return outcomes

    async def count_kills(self, hunter: Hunter) -> None:
        """Counts both services' scripts."""
        await hunter.kill_and_loot()
        self._control("--zero")
        self._add_column(KILL, sum([await hunter.kill_and_loot() for _ in range(ROUNDS)]))

    async def count_archiving(self, archiver: LocalService, transactions: list[Transaction]) -> None:
        """Counts what it takes to read, release and trim the entries of these, with the polls meanwhile."""
        await _until(lambda: not self._client.keys("*:history"), "the earlier entries to be trimmed")
        archiver.process.send_signal(signal.SIGSTOP)
        await self.apply(transactions)
        keys_left = self._client.dbsize() - len(transactions)
        self._control("--zero")
        archiver.process.send_signal(signal.SIGCONT)
        # A search for the outboxes would be counted too.
        await _until(lambda: self._client.dbsize() <= keys_left, "the entries to be archived")
        self._add_column(ARCHIVING, len(transactions))

    def _add_column(self, name: str, transactions: int) -> None:
        costs = dict.fromkeys(PARTS.values(), 0) | self._costs()
        column = {part: costs[function] for part, function in PARTS.items()}
        in_lua = costs["fcallCommand"] - sum(column.values()) + column["the append-only file's buffer"]
        column = {"the rules, the write set and Lua's garbage": in_lua} | column
        total = costs["TOTALS"] - costs["serverCron"]  # That runs by the clock, whatever the work.
        column["the network and the rest of Redis"] = total - sum(column.values())
        column["all"] = total
        self.columns[name] = {part: cost // transactions for part, cost in column.items()}

    def _costs(self) -> dict[str, int]:
        self._control("--dump")
        return _inclusive_costs(max(self._folder.glob("profile.*"), key=lambda path: int(path.suffix[1:])))

    def _control(self, option: str) -> None:
        subprocess.run(["callgrind_control", option, str(self._redis.pid)], check=True, capture_output=True)


def _inclusive_costs(profile: Path) -> dict[str, int]:
    command = ["callgrind_annotate", "--inclusive=yes", "--threshold=100", str(profile)]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = re.findall(r"^ *([\d,]+) \(.*?\) +(?:\S*:|PROGRAM )([\w.]+)(?: |$)", listing, re.MULTILINE)
    return {name.partition(".")[0]: int(cost.replace(",", "")) for cost, name in reversed(rows)}


async def play(
    profiler: Profiler,
    inventory: AsyncInventory,
    loot: AsyncLoot,
    start_archiver: Callable[[], LocalService] | None,
) -> None:
    await inventory.publish_catalog(CATALOG)
    await loot.publish_tables(TABLES)
    zones = [(await inventory.create(f"zone-{number}", "zone")).owner for number in range(ZONES)]
    bags = [Bag(await inventory.create(f"player-{number}", "player")) for number in range(OWNERS)]

    def each(make: Callable[[Bag], Transaction], rounds: int = ROUNDS) -> list[Transaction]:
        return [make(bag) for _ in range(rounds) for bag in bags]

    def move(bag: Bag) -> Transaction:
        bag.next_move().write_to(prepared := Transaction())
        return prepared

    def drop(_: Bag) -> Transaction:
        add = ops.add(MATERIALS[0], to=ops.point("ground", 1.5, 2.5))
        return transaction(zones[0], add, once_key=calls.new_request_id(), once_key_seconds=600)

    def pickups(drops: list[Outcome]) -> list[Transaction]:
        return [
            transaction(bag.owner, ops.exchange(take=dropped.delta.added[0]), counterparty=zones[0])
            for bag, dropped in zip(cycle(bags), drops)
        ]

    await profiler.apply(each(move, rounds=1))
    await profiler.count("place", each(move))
    await profiler.count("pickup", pickups(await profiler.count("drop", each(drop))))
    async with grpc.aio.insecure_channel(loot.address, calls.channel_options()) as channel:

        def method(name: str) -> Method:
            return cast(Method, channel.unary_unary(f"/{loot.service}/{name}"))

        await profiler.count_kills(Hunter(method, [bag.owner for bag in bags], zones))
    if start_archiver:  # One pickup for each owner, since the archiver's cost is mostly by the owner.
        drops = await profiler.apply(each(drop, rounds=1))
        await profiler.count_archiving(start_archiver(), pickups(drops))


async def profile(
    sources: Path | None = None, *, ledger: Literal["none", "waiting", "archived"] = "waiting"
) -> dict[str, dict[str, int]]:
    """Returns each transaction's instructions by part, and if the ledger is `archived` those of that too."""
    forget_deployment_settings()
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        folder, port = Path(name), str(free_port())
        options = ["--bind", "127.0.0.1", "--port", port, "--dir", name, "--appendonly", "yes", "--save", ""]
        valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/profile"]
        redis = Process("Redis", [*valgrind, find_program(), *options], folder / "redis.log")
        running.callback(redis.kill)
        redis.wait_until(lambda: "Ready to accept" in redis.output())
        url = f"redis://127.0.0.1:{port}"
        # This Redis is thrown away, and does not sync each write.
        settings = {"redis_url": url, "redis_timeout_seconds": 600, "allow_data_loss": True}
        # Those that are called cannot reach their database, so that the commits are counted alone.
        settings["ledger_url"] = "none" if ledger == "none" else ledger_in(folder / "absent")

        def start(name: Literal["inventory", "loot"], log: str, **own: object) -> LocalService:
            service = ServiceFrom(sources, name, folder / log, settings | own)
            running.callback(service.process.kill)
            return service

        address = start("inventory", "inventory.log").address
        patience = {"inventory_timeout_seconds": 600, "sweep_seconds": 600}
        loot_address = start("loot", "loot.log", inventory_address=address, **patience).address
        archiver = partial(
            start, "inventory", "archiver.log", ledger_url=ledger_in(folder), ledger_pause_seconds=0.1
        )
        async with AsyncInventory(address, timeout=600) as inventory, AsyncLoot(loot_address) as loot:
            profiler = Profiler(redis, url, folder, inventory)
            await play(profiler, inventory, loot, archiver if ledger == "archived" else None)
    return profiler.columns


async def main() -> None:
    columns = await profile(ledger="archived")
    print(f"| Thousands of instructions in Redis | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for part in columns["place"]:
        print(f"| {part} | {' | '.join(f'{column[part] / 1000:,.0f}' for column in columns.values())} |")


if __name__ == "__main__":
    asyncio.run(main())
