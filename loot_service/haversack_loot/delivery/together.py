"""Takes a group of drops down the road of flow.py in step, so that each step is one trip for all of them.

It knows only the plain case: a new request, one small roll, a player with nothing pending, and a delivery
that is taken. A drop that meets anything else leaves the group with its receipt, and goes on alone. Every
step may be repeated, so it does not matter how far it had come.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from haversack import errors
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome
from haversack_loot import roll_spec
from haversack_loot.delivery.objections import Situation
from haversack_loot.delivery.transaction import RollBuilder, delivered, to_send
from haversack_loot.heavy_work import is_light
from haversack_loot.orders import Order
from haversack_loot.roll_spec import RollSpec, Specs
from haversack_loot.settings import LootSettings
from haversack_loot.storage.log import StoredRoll
from haversack_loot.storage.receipts import Receipt
from haversack_loot.storage.stores import Stores
from haversack_loot.tables.counters import moves_for
from haversack_loot.versions import Content


@dataclass(slots=True)
class Member:
    """One drop of a group. With no `outcome` at the end, it has to go on alone."""

    order: Order
    spec: RollSpec | None = None
    receipt: Receipt | None = None
    """Set once this call has stored it."""
    counters: dict[str, int] | None = None
    """Its player's, once they are read and under the names that its tables use."""
    outcome: StoredRoll | Exception | None = None

    @property
    def lacks_counters(self) -> bool:
        assert self.spec
        return self.spec.needs.has_counters and self.counters is None and bool(self.order.shares[0].player)


class Together:
    def __init__(
        self, settings: LootSettings, content: Content, stores: Stores, inventory: AsyncInventory
    ) -> None:
        self._settings = settings
        self._content = content
        self._stores = stores
        self._inventory = inventory

    async def carry_out(self, members: Sequence[Member], specs: Specs) -> None:
        admitted = await self._admit(_plain(members, specs))
        await self._read_pity([each for each in admitted if each.lacks_counters])
        if recorded := await self._record([each for each in admitted if not each.lacks_counters]):
            await self._deliver(recorded)

    async def _admit(self, members: list[Member]) -> list[Member]:
        offers = [Receipt.new(each.order, each.spec.tables_version) for each in members if each.spec]
        found = await self._stores.receipts.admit_each(offers, self._settings.recent_ms(pb.ROLL_KIND_DROP))
        for member, receipt in zip(members, found, strict=True):
            if isinstance(receipt, Exception):
                member.outcome = receipt
            else:
                member.receipt = receipt
        return [each for each in members if each.receipt]

    async def _read_pity(self, members: list[Member]) -> None:
        if not members:
            return
        found = await self._stores.pity.read_each([each.order.shares[0].player for each in members])
        try:
            renames = await self._content.counter_renames()
        except errors.Unavailable:
            return
        for member, counters in zip(members, found, strict=True):
            assert member.spec
            if counters is not None and not moves_for(member.spec.counter_names, counters, renames):
                member.counters = counters

    async def _record(self, members: list[Member]) -> list[tuple[Member, StoredRoll]]:
        now_ms, rolls = self._stores.log.now_ms(), []
        for each in members:
            assert each.receipt and each.spec
            builder = RollBuilder(each.receipt, each.spec, self._settings)
            new = builder.build(0, Situation(each.counters or {}, now_ms), first_point=0)
            if not new.roll.HasField("refusal"):
                rolls.append((each, (new, each.receipt.expires_at_ms, each.counters)))
        found = await self._stores.pending.record_each([roll for _, roll in rolls])
        return [(member, pending) for (member, _), pending in zip(rolls, found, strict=True) if pending]

    async def _deliver(self, recorded: list[tuple[Member, StoredRoll]]) -> None:
        answers: Sequence[Outcome | errors.HaversackError]
        try:
            answers = await self._inventory.batch_apply([to_send(pending) for _, pending in recorded])
        except errors.HaversackError as error:
            answers = [error] * len(recorded)
        arrived, closings = [], []
        for (member, pending), answer in zip(recorded, answers, strict=True):
            if isinstance(answer, Outcome):
                closed = StoredRoll(
                    pending.owner, delivered(pending.roll, answer), pending.stacks, None, answer
                )
                arrived.append(member)
                closings.append((pending, closed))
            elif not isinstance(answer, errors.Refused):
                member.outcome = answer  # The roll stays pending.
        for member, outcome in zip(arrived, await self._stores.pending.close_each(closings), strict=True):
            member.outcome = outcome


def _plain(members: Sequence[Member], specs: Specs) -> list[Member]:
    """Returns those that can go together, with their specs. A player's later drops wait for its first."""
    chosen, players = [], set()
    for member in members:
        order = member.order
        assert order.subject
        try:
            spec = specs.of(order.subject, order.draws)
            roll_spec.check(order, spec)
        except errors.Refused:
            continue
        player = order.shares[0].player
        if len(order.shares) == 1 and is_light(spec.worst_case) and not (player and player in players):
            member.spec = spec
            players.add(player)
            chosen.append(member)
    return chosen
