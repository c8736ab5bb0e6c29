"""Carries out a Drop, a Spawn or a Grant: admits the request, then records and delivers each of its rolls."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from haversack import calls, errors
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack_kit.server.capacity import SHARE_OF_LOAD, Capacity
from haversack_kit.server.current_call import current_call
from haversack_kit.server.turns import KeyedLocks
from haversack_kit.tasks import detach
from haversack_loot import once_keys, roll_spec
from haversack_loot.delivery import targets
from haversack_loot.delivery.deliverer import Deliverer
from haversack_loot.delivery.objections import Situation
from haversack_loot.delivery.together import Member, Together
from haversack_loot.delivery.transaction import RollBuilder
from haversack_loot.heavy_work import rolling_turn
from haversack_loot.ledger.log import LEDGER_TROUBLE, WholeLog
from haversack_loot.orders import Order
from haversack_loot.roll_spec import RollSpec
from haversack_loot.settings import LootSettings
from haversack_loot.storage.log import StoredRoll
from haversack_loot.storage.pending import Blocked
from haversack_loot.storage.receipts import Found, Receipt
from haversack_loot.storage.stores import Stores
from haversack_loot.versions import Content

T = TypeVar("T")

# An order goes on when its caller stops waiting, so that a party is not left half served; but not for ever.
LONGEST_ORDER_SECONDS = 30
# Each try after the first follows the end of another request that had the same once key.
MOST_TRIES = 100


class Done(NamedTuple):
    rolls: list[StoredRoll]
    replayed: bool


Progress = Done | Exception | Callable[[], Awaitable[Done]]
"""An order's result, or how to get it."""


class Flow:
    def __init__(
        self,
        settings: LootSettings,
        content: Content,
        stores: Stores,
        log: WholeLog,
        deliverer: Deliverer,
        inventory: AsyncInventory,
    ) -> None:
        self._settings = settings
        self._content = content
        self._stores = stores
        self._log = log
        self._deliverer = deliverer
        self._inventory = inventory
        # Orders outlive their calls, so the limit on calls alone would not bound them.
        self._running = Capacity(settings.max_load, "rolls under way", share=SHARE_OF_LOAD)
        self._players = KeyedLocks()
        self._together = Together(settings, content, stores, inventory)

    async def run(self, order: Order) -> Done:
        """Returns the order's rolls. If none of them was delivered, it raises the first one's refusal."""
        self._running.require_room(current_call.get().connection)
        return await asyncio.shield(self._start(1, self._carry_out(order)))

    async def run_together(self, orders: Sequence[Order]) -> list[Progress]:
        """Takes drops as far as they can go in step; see together.py. On a cluster each goes alone."""
        if self._stores.is_cluster or not orders:
            return [partial(self.run, order) for order in orders]
        connection = current_call.get().connection
        self._running.require_room(connection)
        taken = orders[: self._running.room_for(connection)]
        progress = await asyncio.shield(self._start(len(taken), self._carry_out_together(taken)))
        no_room = errors.Overloaded("this replica has too many rolls under way")
        return [*progress, *[no_room] * (len(orders) - len(taken))]

    def _start(self, orders: int, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Starts work for some orders, which goes on if its caller leaves."""
        connection = current_call.get().connection

        async def in_time() -> T:
            try:
                async with asyncio.timeout(LONGEST_ORDER_SECONDS):
                    return await work
            except TimeoutError:
                raise errors.Unavailable(
                    f"the call was not done in {LONGEST_ORDER_SECONDS} seconds"
                ) from None
            finally:
                self._running.give_back(connection, orders)

        self._running.take(connection, orders)
        return detach(in_time())

    async def _carry_out_together(self, orders: Sequence[Order]) -> list[Progress]:
        members = [Member(order) for order in orders]
        await self._together.carry_out(members, await self._content.latest_specs())
        return [self._progress_of(member) for member in members]

    def _progress_of(self, member: Member) -> Progress:
        if isinstance(member.outcome, StoredRoll) and member.outcome.roll.status == pb.ROLL_STATUS_DELIVERED:
            return Done([member.outcome], replayed=False)
        if isinstance(member.outcome, Exception):
            return member.outcome
        if member.receipt:
            rest = self._start(1, self._carry_out(member.order, (member.receipt, member.spec)))
            return partial(asyncio.shield, rest)
        return partial(self.run, member.order)

    async def _carry_out(self, order: Order, admitted: tuple[Receipt, RollSpec | None] | None = None) -> Done:
        """Admits the order, unless this call has, and then records and delivers its rolls.

        It tries again if the once key's receipt is from an earlier life of the receiver, or from another
        request whose rolls were all voided.
        """
        if not calls.trace_id.get():  # An entry of a batch, in a task of its own.
            calls.trace_id.set(order.request_id)
        for earlier_tries in range(MOST_TRIES):
            receipt, spec = admitted if admitted and not earlier_tries else await self._admit(order)
            try:
                rolls = await self._deliver_recorded(receipt) if receipt.found else []
            except LEDGER_TROUBLE as trouble:
                await self._do_without_the_ledger(receipt, trouble)
                continue
            if not await self._is_for_an_earlier_life(receipt, rolls):
                await self._make_the_rest(receipt, spec, rolls)
            elif receipt.found is Found.BY_ONCE_KEY:
                await self._stores.receipts.release(receipt)
                continue

            statuses = {stored.roll.status for stored in rolls}
            if pb.ROLL_STATUS_DELIVERED in statuses:
                return Done(rolls, replayed=bool(receipt.found))
            refusal = errors.from_refusal(rolls[0].roll.refusal)
            if statuses == {pb.ROLL_STATUS_VOIDED}:
                await self._stores.receipts.release(receipt)
                await asyncio.gather(*map(self._stores.log.shorten, rolls))
                # Another request's refusal does not answer this one, which tries for itself. But "the key is
                # used" does, if it is met after the first try: that finding is newer than this call.
                is_own_refusal = receipt.order.request_id == order.request_id
                is_key_known_used = earlier_tries > 0 and isinstance(refusal, errors.AlreadyApplied)
                if not (is_own_refusal or is_key_known_used):
                    continue
            raise refusal
        raise errors.Unavailable(f"too many requests are trying once key {order.once_key!r}; try again")

    async def _admit(self, order: Order) -> tuple[Receipt, RollSpec | None]:
        """Returns the receipt of the first request with this id or once key, storing one if it is new.

        Only a new receipt comes with its spec.
        """
        receipts, recent_ms = self._stores.receipts, self._settings.recent_ms(order.kind)
        try:
            try:
                if order.grant.HasField("expected_tables_version"):
                    await self._content.edition(0)  # This replica may not have the latest yet.
                spec = await self._content.spec(order)
                roll_spec.check(order, spec)
            except errors.Refused:
                # The content may have changed since the first call, whose outcome stands.
                if earlier := await receipts.find(order, recent_ms):
                    return earlier, None
                await once_keys.refuse_if_used(self._inventory, order)
                raise
            receipt = await receipts.admit(Receipt.new(order, spec.tables_version), recent_ms)
        except errors.RepeatTooLate:
            await once_keys.refuse_if_used(self._inventory, order)
            raise
        return receipt, None if receipt.found else spec

    async def _deliver_recorded(self, receipt: Receipt) -> list[StoredRoll]:
        """Returns the rolls that the receipt's request has recorded, delivering any that is pending."""
        rolls = []
        # Only a once key's receipt can outlast its rolls' stay in Redis. For a request id's, a time in the
        # future keeps `find` from asking the ledger.
        since_ms = receipt.admitted_at_ms if receipt.found is Found.BY_ONCE_KEY else receipt.expires_at_ms
        for index, share in enumerate(receipt.order.shares):
            async with self._queue_of(share.player):
                owner = share.player or receipt.order.receiver
                stored = await self._log.find(owner, receipt.roll_id(index), since_ms=since_ms)
                if stored is None:
                    break
                rolls.append(await self._deliverer.deliver(stored))
        return rolls

    async def _do_without_the_ledger(self, receipt: Receipt, trouble: errors.HaversackError) -> None:
        """Refuses a late repeat whose first answer is out of reach, or if the key is free lets it start."""
        try:
            await once_keys.refuse_if_used(self._inventory, receipt.order)
        except errors.AlreadyApplied:
            if len(receipt.order.shares) > 1:  # Some of the party may still have to be served.
                raise errors.Unavailable(trouble.message) from None
            raise
        await self._stores.receipts.release(receipt)

    async def _is_for_an_earlier_life(self, receipt: Receipt, rolls: list[StoredRoll]) -> bool:
        """Whether the receiver was created again after the receipt's request. False if it is absent now.

        A wrong answer cannot deliver twice in one life: the inventory service has the once key.
        """
        is_half_done = 0 < len(rolls) < len(receipt.order.shares)
        if not (receipt.found is Found.BY_ONCE_KEY or is_half_done):
            return False
        created_at_ms = await once_keys.created_at_ms(self._inventory, receipt.order.receiver)
        if created_at_ms is None:
            return False
        records = [stored.roll for stored in rolls]
        if served := [
            roll.receiver_created_at_ms for roll in records if roll.HasField("receiver_created_at_ms")
        ]:
            return created_at_ms not in served
        # Times are the last resort, since the two may be by different shards' clocks.
        began_at_ms = records[0].recorded_at_ms if records else receipt.admitted_at_ms
        return began_at_ms < created_at_ms

    async def _make_the_rest(self, receipt: Receipt, spec: RollSpec | None, rolls: list[StoredRoll]) -> None:
        """Rolls, records and delivers each share that `rolls` lacks, and appends it."""
        shares = receipt.order.shares
        if len(rolls) == len(shares):
            return
        spec = spec or await self._content.spec(receipt.order, receipt.tables_version)
        builder = RollBuilder(receipt, spec, self._settings)
        for index in range(len(rolls), len(shares)):
            async with self._queue_of(shares[index].player):
                pending = await self._record(builder, index, first_point=sum([each.stacks for each in rolls]))
                rolls.append(await self._deliverer.deliver(pending))

    async def _record(self, builder: RollBuilder, index: int, first_point: int) -> StoredRoll:
        """Reads what the roll depends on, such as the player's counters, rolls, and stores it as pending."""
        receipt, spec, grant = builder.receipt, builder.spec, builder.receipt.order.grant
        player = receipt.order.shares[index].player

        async def attempt() -> StoredRoll | Blocked:
            counters: Mapping[str, int] | Blocked | None = None
            if player and spec.needs.has_counters:
                counters = await self._stores.pity.read_as(
                    player, spec.counter_names, self._content.counter_renames
                )
            if isinstance(counters, Blocked):
                return counters
            version = (
                (await self._content.edition(0)).number if grant.HasField("expected_tables_version") else 0
            )
            target = (
                await targets.read(self._inventory, grant.owner, grant.target) if spec.needs.target else None
            )
            async with rolling_turn(spec.worst_case):
                new = builder.build(
                    index, Situation(counters or {}, self._stores.log.now_ms(), version, target), first_point
                )
            if new.roll.HasField("refusal") and index == 0:
                try:
                    await once_keys.refuse_if_used(self._inventory, receipt.order)
                except errors.AlreadyApplied as used:  # The caller must not take it for refused and free.
                    new.roll.refusal.CopyFrom(used.to_refusal())
            return await self._stores.pending.record(new, receipt.expires_at_ms, counters)

        return await self._deliverer.unblocked(player, attempt)

    def _queue_of(self, player: str) -> AbstractAsyncContextManager[None]:
        """Queues a player's rolls in this process. That only saves tries: record.lua keeps their order."""
        return self._players[player] if player else contextlib.nullcontext()
