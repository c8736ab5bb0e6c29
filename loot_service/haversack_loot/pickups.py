"""A pickup is an exchange between a player and a zone, so the inventory service alone settles a race."""

from collections.abc import Sequence

from haversack import errors, limits, ops
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_kit import checks
from haversack_kit.handlers import batch_refusal


async def pick_up(inventory: AsyncInventory, request: pb.PickupRequest) -> pb.PickupResponse:
    return _response(await inventory.submit(_transaction(request)))


async def pick_up_each(
    inventory: AsyncInventory, requests: Sequence[pb.PickupRequest]
) -> list[pb.BatchPickupResult]:
    transactions: dict[int, Transaction] = {}
    answers: dict[int, Outcome | errors.HaversackError] = {}
    for index, request in enumerate(requests):
        try:
            transactions[index] = _transaction(request)
        except errors.Refused as refusal:
            answers[index] = refusal
    if transactions:
        answers.update(zip(transactions, await inventory.batch_apply(transactions.values()), strict=True))
    return [
        pb.BatchPickupResult(pickup=_response(answer))
        if isinstance(answer, Outcome)
        else pb.BatchPickupResult(refusal=batch_refusal(answer, "BatchPickup"))
        for _, answer in sorted(answers.items())
    ]


def _transaction(request: pb.PickupRequest) -> Transaction:
    count = checks.count(request.count, "count") if request.HasField("count") else None
    take = ops.exchange(
        take=ops.lot(checks.identifier(request.item_id, "item_id"), count),
        take_to=checks.identifiers(request.containers, "containers", limits.CONTAINERS_IN_OWNER),
        on_no_room="partial" if request.partial else "refuse",
        reach=request.reach if request.HasField("reach") else None,
    )
    return Transaction(
        owner=checks.identifier(request.player, "player"),
        counterparty=checks.identifier(request.zone, "zone"),
        request_id=checks.identifier(request.request_id, "request_id"),
        operations=[take],
        claim=request.claim,
        note=request.note,
    )


def _response(outcome: Outcome) -> pb.PickupResponse:
    (result,) = outcome.results
    return pb.PickupResponse(
        picked_up=sum(portion.count for portion in result.landed),
        left_over=sum(portion.count for portion in result.left_over),
        outcome=outcome,
    )
