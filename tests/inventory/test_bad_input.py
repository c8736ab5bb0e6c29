"""Malformed requests and requests past a limit get a named status, and change nothing."""

import math

import grpc
import pytest

from haversack import errors, limits, ops, transaction
from haversack.v1 import errors_pb2
from haversack.v1 import operations_pb2 as pb
from haversack.v1.inventory_pb2 import ListOwnersRequest, Transaction
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub
from haversack.v1.state_pb2 import CONTAINER_KIND_GRID, CONTAINER_KIND_LIST, AttributeValue, ContainerSpec


def grid(**fields):
    return ContainerSpec(kind=CONTAINER_KIND_GRID, **fields)


MALFORMED = {
    "the operation is empty": pb.Operation(),
    "item names no item": ops.place(pb.ItemRef(), "bag"),
    "lot selects nothing": ops.remove(pb.Lot()),
    "to.container is required": ops.place("a", ""),
    "add needs at least one item": ops.add_items([]),
    "expect names no condition": pb.Operation(expect=pb.ExpectOperation()),
    "configure names no change": pb.Operation(configure=pb.ConfigureOperation()),
    "has no value": ops.add_items([pb.NewItem(definition="gold", attributes={"a": AttributeValue()})]),
    "point.x must be a finite": ops.add("gold", to=ops.point("ground", math.nan, 0)),
    "point.yaw must be a finite": ops.add("gold", to=ops.point("ground", 0, 0, yaw=-math.inf)),
    "['a'] must be a finite": ops.add("gold", attributes={"a": math.nan}),
    "lifetime_seconds must be a finite": ops.set_lifetime(math.nan),
    "lifetime_seconds may not be negative": ops.add("gold", lifetime_seconds=-1),
    "reach.distance may not be negative": ops.exchange(take="a", reach=ops.reach(0, 0, distance=-1)),
    "quarter turns": ops.place("a", ops.cell("bag", 0, 0, 90)),
    "level must be at least 1": ops.add("gold", level=-1),
    "made_by must name an earlier": ops.remove(ops.made_by(0)),
    "braces or control": ops.add("gold\0"),
    "joined by dots": ops.remove(ops.tagged("Item..Sword")),
    "unknown value 9": pb.Operation(exchange=pb.ExchangeOperation(take=[ops.of("a")], authority=9)),
    "give_to.on_no_room cannot be partial": ops.exchange(give="a", their_no_room="partial"),
    "to.on_no_room cannot be partial": ops.craft("arrows", on_no_room="partial"),
    "neither gives nor takes": ops.exchange(),
    "needs a cell": ops.displace("a", "b", ops.values.position("bag")),
    "one of EquipItemActor": ops.event("Event.Inventory.Dance"),
    "an integer or a number": ops.increment("a", "name", "text"),
    "reserved for Haversack": ops.add_container("@tab", grid()),
    "size is for kind grid": ops.add_container("tab", ContainerSpec(kind=CONTAINER_KIND_LIST, width=2)),
    "kind has the unknown value 0": ops.add_container("tab", ContainerSpec()),
}

TOO_MUCH = {
    "count": [ops.add("dust", limits.STACK_COUNT + 1)],
    "level": [ops.add("gold", level=limits.LEVEL + 1)],
    "characters": [ops.remove("x" * 129)],
    "bytes": [ops.add("gold", attributes={"a": "x" * limits.ATTRIBUTE_BYTES})],
    "attributes name has 65": [ops.add("gold", attributes={str(n): n for n in range(65)})],
    "operations has 129": [ops.add("gold")] * 129,
    "at most 1,000 stacks": [ops.add_items([ops.new_item("gold")] * 501)] * 2,
    "at most 1000 stacks": [ops.add("r1x1", limits.STACK_COUNT, on_no_room="overflow")],
    "1,000 lots": [ops.mark_seen(*["a"] * 1001)],
    "resize.width": [ops.resize("bag", width=129)],
    "resize.max_weight": [ops.resize("bag", max_weight=10**9 + 1)],
    "add_members has 1,001": [ops.set_access("bag", deposit=ops.access(add=list(map(str, range(1001)))))],
    "at most 1000 members": [
        ops.set_access("bag", deposit=ops.access("members", add=list(map(str, range(1000))))),
        ops.set_access("bag", deposit=ops.access(add="one more")),
    ],
    "128": [ops.add_container("tab", grid(width=129))],
    "point.z": [ops.add("gold", to=ops.point("ground", 0, 0, 1e300))],
}


@pytest.mark.parametrize("cause", MALFORMED)
def test_a_malformed_operation_is_refused_by_name(ada, bo, cause):
    refusal = ada.refuses(errors.InvalidRequest, MALFORMED[cause], facing=bo)
    assert (cause in refusal.message, refusal.operation) == (True, 0), refusal.message


@pytest.mark.parametrize("cause", TOO_MUCH)
def test_a_request_past_a_limit_is_refused_by_name(ada, cause):
    assert cause in ada.refuses(errors.LimitExceeded, *TOO_MUCH[cause]).message


def test_a_malformed_transaction_is_refused_by_name(ada, inventory):
    gold = [ops.add("gold")]
    for cause, sent in {
        "owner is required": Transaction(request_id="r", operations=gold),
        "request_id is required": Transaction(owner=ada.id, operations=gold),
        "at least one operation": transaction(ada.id),
        "another owner": transaction(ada.id, *gold, counterparty=ada.id),
        "needs the transaction's counterparty": transaction(ada.id, ops.exchange(take="a")),
        "request_id may not hold braces": transaction(ada.id, *gold, request_id="}"),
        "deadline_ms": transaction(ada.id, *gold, deadline_ms=-1),
    }.items():
        with pytest.raises(errors.InvalidRequest, match=cause):
            inventory.submit(sent)
    assert ada.view.revision == 1


@pytest.mark.parametrize("owner", ["", "a{b", "a}b", "{}", "line\nbreak"])
def test_an_id_that_would_scatter_keys_is_refused_by_every_call(inventory, owner):
    for call in (
        lambda: inventory.create(owner, "player"),
        lambda: inventory.get(owner),
        lambda: inventory.delete(owner),
        lambda: inventory.apply(owner, ops.add("gold")),
        lambda: inventory.watch([owner]).read(),
    ):
        with pytest.raises(errors.InvalidRequest, match="owner"):
            call()


def test_unknown_names_are_not_found(ada):
    ada.refuses(errors.ContentNotFound, ops.add("unobtainium"))
    ada.refuses(errors.ContentNotFound, ops.craft("philosophers_stone"))
    ada.refuses(errors.ContainerNotFound, ops.add("gold", to="sock"))
    ada.refuses(errors.ItemNotFound, ops.remove("100%s"))


def test_oversized_calls_are_refused(ada, inventory):
    for call in (
        lambda: inventory.batch_apply([transaction(ada.id, ops.add("gold"))] * 513),
        lambda: inventory.watch(str(n) for n in range(1001)).read(),
        lambda: ada.using(note="x" * 257).add("gold"),
        lambda: ada.using(note="x" * (limits.REQUEST_BYTES + 1)).add("gold"),
    ):
        with pytest.raises(errors.LimitExceeded):
            call()
    assert ada.view.revision == 1


def test_garbage_bytes_and_page_tokens_are_invalid_arguments(service):
    with grpc.insecure_channel(service.address) as channel:
        list_owners = InventoryServiceStub(channel).ListOwners
        calls = [lambda: channel.unary_unary("/haversack.v1.InventoryService/Apply")(b"\xff\xff\xff")]
        calls += [
            lambda t=token: list_owners(ListOwnersRequest(page_token=t))
            for token in ("é", "AAAA", "WzEsWzFdXQ==")
        ]
        for call in calls:
            with pytest.raises(grpc.RpcError) as failure:
                call()
            assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_every_reason_has_its_own_exception():
    for name, number in errors_pb2.Reason.items()[1:]:
        error = errors.from_refusal(errors_pb2.Refusal(reason=number))
        assert (f"REASON_{error.reason}", error.to_refusal().reason) == (name, number)
    assert type(errors.from_refusal(errors_pb2.Refusal(reason=9999))) is errors.Refused
