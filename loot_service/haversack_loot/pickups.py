"""A pickup is an exchange between a player and a zone, so the inventory service alone settles a race."""

from collections.abc import Sequence

from haversack import errors, limits, repeats
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack.v1.operations_pb2 import NO_ROOM_POLICY_PARTIAL
from haversack_kit import checks
from haversack_kit.server import logs
from haversack_kit.server.auth import caller_name
from haversack_kit.server.current_call import current_call
from haversack_kit.server.statuses import batch_refusal


async def pick_up(inventory: AsyncInventory, request: pb.PickupRequest) -> pb.PickupResponse:
    response = pb.PickupResponse()
    _relay_age()
    _describe(await inventory.submit(_transaction(request)), response)
    return response


async def pick_up_each(
    inventory: AsyncInventory, requests: Sequence[pb.PickupRequest]
) -> pb.BatchPickupResponse:
    response = pb.BatchPickupResponse()
    _relay_age()
    transactions, awaited = [], []
    for request in requests:
        result = response.results.add()
        try:
            transactions.append(_transaction(request))
            awaited.append(result)
        except errors.Refused as refusal:
            result.refusal.CopyFrom(batch_refusal(refusal, "BatchPickup"))
    answers = await inventory.batch_apply(transactions) if transactions else []
    for result, sent, answer in zip(awaited, transactions, answers, strict=True):
        if isinstance(answer, Outcome):
            _describe(answer, result.pickup)
        else:
            with logs.about_entry(sent):
                result.refusal.CopyFrom(batch_refusal(answer, "BatchPickup"))
    return response


def _relay_age() -> None:
    """The inventory service has the receipts, so it must hear how old a repeated pickup is."""
    if (call := current_call.get()).is_repeat:
        repeats.relayed_since.set(call.first_sent_at)


def _transaction(request: pb.PickupRequest) -> Transaction:
    """Filled in place, which costs half as much as `ops.exchange` and a copy."""
    transaction = Transaction(claim=request.claim, note=request.note, on_behalf_of=caller_name.get())
    exchange = transaction.operations.add().exchange
    lot = exchange.take.add()
    if request.HasField("count"):
        lot.count = checks.count(request.count, "count")
    lot.item.id = checks.identifier(request.item_id, "item_id")
    if request.containers:
        containers = checks.identifiers(request.containers, "containers", limits.CONTAINERS_IN_OWNER)
        exchange.take_to.containers.extend(containers)
    if request.partial:
        exchange.take_to.on_no_room = NO_ROOM_POLICY_PARTIAL
    if request.HasField("reach"):
        exchange.reach.CopyFrom(request.reach)
    transaction.owner = checks.identifier(request.player, "player")
    transaction.counterparty = checks.identifier(request.zone, "zone")
    transaction.request_id = checks.identifier(request.request_id, "request_id")
    return transaction


def _describe(outcome: Outcome, response: pb.PickupResponse) -> None:
    result = outcome.results[0]
    response.picked_up = sum([portion.count for portion in result.landed])
    response.left_over = sum([portion.count for portion in result.left_over])
    response.outcome.CopyFrom(outcome)
