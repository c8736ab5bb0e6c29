"""Carries out a Drop, a Spawn or a Grant: admit the request, then record, deliver and mark each roll."""

import asyncio
import contextlib
import secrets
from collections.abc import Mapping
from typing import NamedTuple

from haversack import calls, errors, limits
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack_kit.server.turns import KeyedLocks
from haversack_kit.tasks import detach
from haversack_loot.delivery.outbox import Courier
from haversack_loot.delivery.transaction import Basis, Packer, load_of, splits_of
from haversack_loot.heavy_work import rolling_turn
from haversack_loot.lives import UNKNOWN, life_of
from haversack_loot.orders import Order
from haversack_loot.settings import LootSettings
from haversack_loot.storage.library import in_ms
from haversack_loot.storage.log import Delivery, RollLog, StalePity, StoredRoll
from haversack_loot.storage.receipts import Spent, Ticket, Tickets
from haversack_loot.tables.roller import new_seed
from haversack_loot.versions import Content

# An order goes on when its caller stops waiting, so that a party is not left half served; but not for ever.
LONGEST_ORDER_SECONDS = 30
SHORTEST_DROP_WINDOW_SECONDS = 10


class Dispensed(NamedTuple):
    rolls: list[StoredRoll]
    replayed: bool


class Dispenser:
    def __init__(
        self,
        settings: LootSettings,
        content: Content,
        tickets: Tickets,
        rolls: RollLog,
        courier: Courier,
        inventory: AsyncInventory,
    ) -> None:
        self._settings = settings
        self._content = content
        self._tickets = tickets
        self._rolls = rolls
        self._courier = courier
        self._inventory = inventory
        self._running = 0
        # Redis keeps a player's rolls in turn. Queueing here only spares it the attempts that would lose.
        self._queues = KeyedLocks()

    async def dispense(self, order: Order) -> Dispensed:
        """Raises the refusal if none of the order's rolls was delivered."""
        # Orders outlive their calls, so the limit on calls alone would not bound them.
        if self._running >= self._settings.max_load:
            raise errors.Overloaded("this replica has too many rolls under way")
        self._running += 1
        return await asyncio.shield(detach(self._dispense_in_time(order)))

    async def _dispense_in_time(self, order: Order) -> Dispensed:
        if not calls.trace_id.get():  # An entry of a batch, in a task of its own.
            calls.trace_id.set(order.request_id)
        try:
            async with asyncio.timeout(LONGEST_ORDER_SECONDS):
                return await self._dispense(order)
        except TimeoutError:
            raise errors.Unavailable(f"the call was not done in {LONGEST_ORDER_SECONDS} seconds") from None
        finally:
            self._running -= 1

    async def _dispense(self, order: Order) -> Dispensed:
        while True:
            try:
                ticket, basis = await self._admit(order)
            except Spent as spent:
                if not await self._is_created_again(order, [spent.created_at_ms]):
                    used = f"once key {order.once_key!r} has been used for {order.receiver!r}"
                    raise errors.AlreadyApplied(used) from None
                await self._tickets.release_spent(order, spent)
                continue
            rolls = await self._fulfil(
                ticket, basis or await self._basis(ticket.order, ticket.tables_version)
            )
            if ticket.found_by_once_key and await self._is_created_again(order, _lives_served(rolls)):
                await self._tickets.release(ticket)
                continue
            statuses = {stored.roll.status for stored in rolls}
            if pb.ROLL_STATUS_DELIVERED in statuses:
                return Dispensed(rolls, replayed=basis is None)
            if statuses == {pb.ROLL_STATUS_VOIDED}:
                await self._tickets.release(ticket)
                await asyncio.gather(*map(self._rolls.shorten, rolls))
                if ticket.order.request_id != order.request_id:
                    continue  # That was another request's refusal, and the once key is free again.
            raise errors.from_refusal(rolls[0].roll.refusal)

    async def _is_created_again(self, order: Order, since: list[int]) -> bool:
        """Whether the receiver is now in none of these lives. While it is absent, the first answer stands."""
        life = await life_of(self._inventory, order.receiver) if since else None
        return life is not None and all(map(life.is_other_than, since))

    async def _admit(self, order: Order) -> tuple[Ticket, Basis | None]:
        """The ticket that counts, with its basis if it is this call's own."""
        try:
            basis = await self._basis(order, version=0)
            _refuse_oversized(order, basis)
            _refuse_unfair(order, basis)
        except errors.Refused:
            # The content may have changed since the first call, whose outcome stands.
            if earlier := await self._tickets.find(order, self._log_ms(order)):
                return earlier, None
            raise
        seed = new_seed() if order.seed is None else order.seed
        fresh = Ticket(secrets.token_hex(12), order, seed, basis.tables_version)
        ticket = await self._tickets.admit(fresh, self._log_ms(order))
        return ticket, basis if ticket.id == fresh.id else None

    async def _basis(self, order: Order, version: int) -> Basis:
        if order.subject is None:
            assert isinstance(order.request, pb.SpawnRequest)
            named = [item.definition for item in order.request.items]
            stack_limits = await self._content.stack_limits(including=named)
            max_stacks = stack_limits.max_stacks
            if unknown := [item for item in named if item not in max_stacks]:
                raise errors.ContentNotFound(f"there is no item {unknown[0]!r}")
            items = order.request.items
            load, splits = load_of(items, max_stacks), splits_of(items, stack_limits.weights)
            bulkiest = max(stack_limits.bulky.get(item, 0) for item in named)
            return Basis(0, None, load, splits, bulkiest, max_stacks)
        return await self._content.basis(order.subject, order.draws, version)

    async def _fulfil(self, ticket: Ticket, basis: Basis) -> list[StoredRoll]:
        packer = Packer(ticket, basis)
        rolls: list[StoredRoll] = []
        spots_taken = 0
        for index, share in enumerate(ticket.order.shares):
            queue = self._queues[share.player] if share.player else None
            async with queue or contextlib.nullcontext():
                settled = await self._courier.settle(
                    await self._record(ticket, packer, basis, index, spots_taken)
                )
            rolls.append(settled)
            spots_taken += settled.stacks
        return rolls

    async def _record(
        self, ticket: Ticket, packer: Packer, basis: Basis, index: int, first_spot: int
    ) -> StoredRoll:
        """Starts from no pity, which is right for most tables. Redis answers a wrong guess with the truth."""
        order = ticket.order
        misses: Mapping[str, int] = {}

        async def attempt() -> StoredRoll:
            async with rolling_turn(basis.worst_case):
                shipment = packer.pack(index, misses, first_spot)
            transaction = shipment.transaction.SerializeToString()
            delivery = Delivery(transaction, self._window_ms(order), self._log_ms(order), order.once_ms)
            return await self._rolls.record(shipment.roll, shipment.stacks, delivery, ticket.expires_at_ms)

        while True:
            try:
                return await self._courier.in_turn(order.shares[index].player, attempt)
            except StalePity as stale:
                misses = stale.counters

    def _log_ms(self, order: Order) -> int:
        settings = self._settings
        return in_ms(
            settings.grant_log_seconds if order.kind == pb.ROLL_KIND_GRANT else settings.drop_log_seconds
        )

    def _window_ms(self, order: Order) -> int:
        """A drop is not worth delivering once it would have despawned."""
        if isinstance(order.request, pb.GrantRequest):
            return in_ms(self._settings.grant_delivery_seconds)
        longest = self._settings.drop_delivery_seconds
        lifetime = order.request.terms.lifetime_seconds or longest
        return in_ms(min(longest, max(lifetime, SHORTEST_DROP_WINDOW_SECONDS)))


def _lives_served(rolls: list[StoredRoll]) -> list[int]:
    return [
        roll.receiver_created_at_ms if roll.HasField("receiver_created_at_ms") else UNKNOWN
        for roll in (stored.roll for stored in rolls)
        if roll.status != pb.ROLL_STATUS_VOIDED
    ]


def _refuse_oversized(order: Order, basis: Basis) -> None:
    basis.worst_case.refuse_excess()
    if (stacks := basis.worst_case.stacks * len(order.shares)) > limits.ITEMS_IN_OWNER:
        raise errors.LimitExceeded(
            f"the party's rolls could make {stacks:,} stacks; a zone holds {limits.ITEMS_IN_OWNER:,}"
        )


def _refuse_unfair(order: Order, basis: Basis) -> None:
    """Refuses a roll that would not give what its odds show, or what is paid for."""
    if basis.rolling is None:
        return
    ruleset, plan = basis.rolling
    if not order.shares[0].player and ruleset.uses_pity(plan):
        raise errors.InvalidRequest(
            "this table has pity, and its odds hold only for a drop that names its player"
        )
    if isinstance(order.request, pb.GrantRequest) and order.request.cost and not ruleset.can_drop(plan):
        raise errors.NothingToDrop(
            "nothing can drop at this level with these tags, so the price was not taken"
        )
