"""One run: start everything, play through the faults, inspect as it goes, and stop everything."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chaos.bots import Bots
from chaos.checker.records import Records
from chaos.checker.verdict import Verdict
from chaos.content import VENDOR, ZONES
from chaos.faults import Faults
from chaos.fleet import Fleet
from chaos.following import Follower
from chaos.inspection import Inspector
from chaos.ledger_faults import LedgerFaults
from chaos.ledger_inspection import LedgerInspector
from chaos.moves import Moves
from chaos.plan import plan
from chaos.topologies import TOPOLOGIES, Cluster, Single
from chaos.waiting import until
from chaos.watching import Watcher
from haversack.v1.inventory_pb2 import CreateInventoryRequest
from haversack.v1.state_pb2 import Snapshot

BOTS = 6
PLAYERS = [f"player-{n}" for n in range(64)]
LEAST_BETWEEN_FAULTS = 300
# The checker's records grow until an inspection.
INSPECTION_SECONDS = 60


@dataclass(frozen=True)
class Durability:
    fsync: str
    settings: dict[str, object]


DURABILITIES = {
    "default": Durability("always", {}),
    "disks": Durability("always", {"wait_for_disk": True}),
    "one-replica": Durability("always", {"wait_replicas": 1}),
    "no-wait": Durability("everysec", {"wait_replicas": 0, "allow_data_loss": True}),
}


@dataclass(frozen=True)
class Options:
    transactions: int
    faults: int | None
    minutes: float
    only: list[str]
    overlap: float
    seed: int
    topology: str
    durability: str


@dataclass
class Result:
    """Filled in as the run goes, so that one that is cut short still reports."""

    verdict: Verdict = field(default_factory=Verdict)
    faults: Counter[str] = field(default_factory=Counter)
    accepted: int = 0
    refused: int = 0
    repeats: int = 0
    trims: int = 0
    """Faults by whose end Redis had been trimmed further than by the end of the one before."""
    setbacks: int = 0


async def run(options: Options, folder: Path, result: Result, say: Callable[[str], None]) -> None:
    durability = DURABILITIES[options.durability]
    with TOPOLOGIES[options.topology](folder, fsync=durability.fsync) as redis:
        async with Fleet(folder, redis.settings() | durability.settings, options.seed) as fleet:
            await fleet.start()
            await fleet.publish_next_edition()
            await Game(options, redis, fleet, await _create_owners(fleet), result, say).play()


async def _create_owners(fleet: Fleet) -> list[Snapshot]:
    templates = dict.fromkeys(PLAYERS, "player") | dict.fromkeys(ZONES, "zone") | {VENDOR: "vendor"}
    requests = (CreateInventoryRequest(owner=owner, template=name) for owner, name in templates.items())
    answers = await asyncio.gather(
        *(fleet.caller.read(fleet.inventory.CreateInventory, each) for each in requests)
    )
    return [answer.snapshot for answer in answers]


class Game:
    def __init__(
        self,
        options: Options,
        redis: Single,
        fleet: Fleet,
        owners: Sequence[Snapshot],
        result: Result,
        say: Callable[[str], None],
    ) -> None:
        self._options = options
        self._redis = redis
        self._fleet = fleet
        self._result = result
        self._say = say
        self._records = Records(result.verdict, owners)
        replicas = [replica.address for replica in fleet.replicas["inventory"]]
        # Each starts on a replica of its own, with half of the players and all of the zones.
        self._watchers = [
            Watcher(self._records, [each for each in owners if each.owner not in PLAYERS[half::2]], order)
            for half, order in enumerate((replicas, replicas[::-1]))
        ]
        self._bots = Bots(fleet, self._records)
        self._faults = Faults(redis, fleet, self._records, options.seed)
        self._followers = [
            Follower("inventory", fleet, self._records.ledger.feed),
            Follower("loot", fleet, self._records.rolls.feed),
        ]
        self._ledger_faults = LedgerFaults(fleet, self._followers[0], self._faults.let_bots_play)
        self._faults.kinds |= self._ledger_faults.kinds
        names = [each.owner for each in owners]
        self._inspector = Inspector(fleet, self._records, names, self._watchers)
        self._ledger_inspector = LedgerInspector(redis, fleet, self._records, names, self._followers)
        self._started = self._inspected = time.monotonic()

    async def play(self) -> None:
        mirrors = {owner: copy for watcher in self._watchers for owner, copy in watcher.mirrors.items()}
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(watcher.run()) for watcher in self._watchers]
            tasks += [group.create_task(follower.run()) for follower in self._followers]
            for number in range(BOTS):
                moves = Moves(f"bot{number}", self._options.seed, PLAYERS, mirrors)
                tasks.append(group.create_task(self._bots.play(moves)))
            await self._direct()
            for task in tasks:
                task.cancel()

    async def _direct(self) -> None:
        options, faults, trimmed_to = self._options, self._faults, ""
        strikes = plan(
            faults.kinds,
            faults.brief,
            count=options.faults,
            only=options.only,
            overlap=options.overlap,
            seed=options.seed,
        )
        for number, kinds in enumerate(strikes, 1):
            await self._play_until(options.transactions * number // (len(strikes) + 1))
            if self._is_out_of_time():
                self._report("out of time")
                break
            if self._ledger_faults.kinds.keys() & kinds:
                await self._ledger_inspector.wait_for_first_trim()
            began = time.monotonic()
            await faults.strike(kinds)
            self._result.faults.update(kinds)
            before, trimmed_to = trimmed_to, await self._ledger_inspector.trimmed_to()
            self._result.trims += trimmed_to != before
            self._report(
                f"fault {number} of {len(strikes)}: {' with '.join(kinds)}, {time.monotonic() - began:.1f} s"
            )
        await self._play_until(self._options.transactions)
        await self._inspect()
        await self._inspector.audit()
        if isinstance(self._redis, Cluster):
            await asyncio.to_thread(self._redis.wait_until_swept)

    async def _play_until(self, transactions: int) -> None:
        records = self._records
        goal = max(transactions, records.transactions + LEAST_BETWEEN_FAULTS)
        while (so_far := records.transactions) < goal and not self._is_out_of_time():
            if time.monotonic() - self._inspected > INSPECTION_SECONDS:
                await self._inspect()
                self._bots.resume()
                goal = max(goal, records.transactions + LEAST_BETWEEN_FAULTS)
            await until(lambda: records.transactions > so_far, "the bots to play on")

    def _is_out_of_time(self) -> bool:
        return time.monotonic() - self._started > 60 * self._options.minutes

    async def _inspect(self) -> None:
        began = time.monotonic()
        await self._bots.rest()
        if await self._ledger_inspector.wait_until_trimmed():
            await self._inspector.inspect()
            await self._ledger_inspector.inspect()
        self._result.setbacks = sum(follower.setbacks for follower in self._followers)
        self._inspected = time.monotonic()
        self._result.accepted, self._result.refused = self._records.accepted, self._records.refused
        self._result.repeats = self._fleet.caller.unknown
        self._report(
            f"inspection: {self._result.verdict.breaches.total()} breaches, {self._inspected - began:.1f} s"
        )

    def _report(self, event: str) -> None:
        self._say(f"{time.monotonic() - self._started:6.0f} s {self._records.transactions:>10,}  {event}")
