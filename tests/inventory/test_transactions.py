"""All or nothing, retries, guards, dry runs and batches."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from haversack import Inventory, errors, ops, transaction
from haversack.ops import cell, of
from haversack.v1.inventory_pb2 import ApplyRequest
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG


def test_a_late_refusal_undoes_earlier_operations_and_names_the_operation(ada):
    refusal = ada.refuses(errors.NotEnough, ops.add("gold", 5), ops.add("sword"), ops.remove(of("gold", 6)))
    assert (refusal.operation, refusal.revision) == (2, 1)


def test_one_transaction_is_one_delta_of_its_net_effect(ada):
    ada.fill("ab..", a=("arrow", 5))
    outcome = ada.using(note="quest 7", request_id="r").apply(
        ops.add("gold"),
        ops.remove(ops.made_by(0)),
        ops.add("arrow", 2),
        ops.remove(ada["b"]),
        ops.add("ring"),
    )
    delta = outcome.delta
    assert ([item.definition for item in delta.added], [item.count for item in delta.changed]) == (
        ["ring"],
        [7],
    )
    assert (list(delta.removed), list(delta.definitions)) == ([ada.ids["b"]], ["ring"])
    assert (delta.revision, delta.request_id, delta.note) == (3, "r", "quest 7")


def test_a_repeat_gets_the_first_outcome_and_changes_nothing(ada, second_replica):
    prepared = transaction(ada.id, ops.add("sword"))
    first = ada.inventory.submit(prepared)
    ada.remove(of("sword"))
    again = second_replica.submit(prepared)
    assert (first.replayed, again.replayed, again.delta, again.results) == (
        False,
        True,
        first.delta,
        first.results,
    )
    assert ada.stacks() == []


def test_a_refusal_is_replayed_too(ada):
    ada.refuses(errors.NotEnough, ops.remove(of("gold", 5)), request_id="pay")
    ada.add("gold", 5)
    ada.refuses(errors.NotEnough, ops.remove(of("gold", 5)), request_id="pay")


def test_repeats_at_once_commit_once(ada, inventory, second_replica):
    prepared = transaction(ada.id, ops.add("gold", 5))
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda client: client.submit(prepared), [inventory, second_replica] * 4))
    assert (sorted(outcome.replayed for outcome in outcomes), ada.counts()) == ([False] + [True] * 7, [5])


def test_a_request_id_cannot_be_used_for_other_content_but_is_scoped_to_its_owner(ada, bo):
    attributes = dict.fromkeys("abcdefgh", 1)
    ada.using(request_id="1").add("gold", attributes=attributes)
    assert ada.using(request_id="1").add("gold", attributes=dict(reversed(attributes.items()))).replayed
    ada.refuses(errors.RequestIdReused, ops.add("gold", 2), request_id="1")
    assert not bo.using(request_id="1").add("gold", 2).replayed


def test_the_order_of_checks_is_receipt_then_once_key_then_the_rest(ada):
    order = ada.using(once_key="order-123", request_id="first")
    order.add("gold", 5)
    assert order.add("gold", 5).replayed
    ada.refuses(
        errors.AlreadyApplied,
        ops.add("no_such_item"),
        once_key="order-123",
        expected_revision=99,
        deadline_ms=1,
    )


def test_a_refused_transaction_does_not_use_up_its_once_key(ada):
    ada.refuses(errors.NotEnough, ops.remove(of("gold", 1)), once_key="quest")
    ada.using(once_key="quest", dry_run=True).add("gold")
    ada.using(once_key="quest").apply(ops.expect_no(of("gold")))
    ada.refuses(errors.AlreadyApplied, ops.add("gold"), once_key="quest")


def test_a_once_key_may_expire_and_is_then_forgotten(ada, shared):
    def succeeds():
        try:
            return ada.using(once_key="daily").add("gold")
        except errors.AlreadyApplied:
            return False

    ada.using(once_key="daily", once_key_seconds=0.05).add("gold")
    wait_until(succeeds)
    entries = shared.redis.zrange(f"{shared.owner_key(ada.id)}:index", 0, -1)
    assert (ada.counts(), [entry for entry in entries if b"daily" in entry]) == ([2], [b"k\0daily\0never"])


def test_a_stale_revision_position_or_count_is_aborted_with_the_current_revision(ada):
    seen = ada.fill("a..", a=("arrow", 5))["a"]
    ada.using(expected_revision=2).place(ops.as_seen(seen), cell("bag", 1, 0))
    stale = [
        ada.refuses(errors.RevisionMismatch, ops.remove(seen), expected_revision=2),
        ada.refuses(errors.ExpectationFailed, ops.remove(ops.as_seen(seen))),
        ada.refuses(errors.ExpectationFailed, ops.remove(ops.ref(seen, count=4))),
    ]
    assert {(refusal.code, refusal.revision) for refusal in stale} == {(grpc.StatusCode.ABORTED, 3)}


def test_expect_guards_on_what_is_held_and_what_is_not(ada):
    ada.add("potion", 7)
    ada.apply(ops.expect(of("potion", 7)), ops.expect_no(of("potion", 8)), ops.expect_no("gone"))
    for guard in (
        ops.expect(of("potion", 8)),
        ops.expect(of("ring")),
        ops.expect("gone"),
        ops.expect_no(of("potion")),
    ):
        ada.refuses(errors.ExpectationFailed, guard, ops.add("gold"))


def test_a_dry_run_answers_as_the_real_call_and_writes_nothing(ada, zone, shared):
    pickup = ops.exchange(take=zone.give("sword", to=ops.point("ground", 0, 0)))

    def stored():
        return shared.contents(shared.keys_of(ada.id, zone.id))

    before = stored()
    dry = ada.using(counterparty=zone.id, request_id="r", dry_run=True).apply(pickup)
    assert stored() == before
    real = ada.using(counterparty=zone.id, request_id="r").apply(pickup)
    assert (dry.revision, dry.results, dry.delta.added) == (real.revision, real.results, real.delta.added)
    assert ada.using(counterparty=zone.id, request_id="r", dry_run=True).apply(pickup).replayed


def test_a_claim_fences_out_the_server_that_the_player_left(ada, inventory):
    old, new = inventory.owner(ada.id), inventory.owner(ada.id)
    old_claim = old.claim()
    old.add("gold")
    assert new.claim() > old_claim
    ada.refuses(errors.StaleClaim, ops.add("gold"), claim=old_claim)
    with pytest.raises(errors.StaleClaim):
        old.add("gold")
    new.add("gold")
    ada.add("gold")  # A webhook carries no claim.
    assert ada.counts() == [3]


def test_a_delivery_is_refused_after_its_deadline_or_by_a_newer_owner(ada):
    created = ada.view.info.created_at_ms
    ada.refuses(errors.TooLate, ops.add("gold"), deadline_ms=created - 1)
    ada.refuses(errors.OwnerRecreated, ops.add("gold"), issued_at_ms=created - 1)
    assert ada.using(issued_at_ms=created, deadline_ms=created + 3_600_000).add("gold").revision == 2


def test_a_batch_answers_each_transaction_on_its_own(ada, bo, inventory):
    answers = inventory.batch_apply(
        [
            transaction(ada.id, ops.add("gold", 5)),
            transaction(bo.id, ops.add("ring"), ops.remove(of("gold", 1))),
            transaction("{bad}", ops.add("gold")),
            transaction(bo.id, ops.add("sword")),
        ]
    )
    assert [type(answer).__name__ for answer in answers] == [
        "Outcome",
        "NotEnough",
        "InvalidRequest",
        "Outcome",
    ]
    assert (answers[1].operation, ada.stacks(), bo.stacks()) == (1, [("gold", 5)], [("sword", 1)])


def test_a_batch_shares_round_trips_to_redis(own_redis, tmp_path):
    with (
        Deployment(own_redis.url, tmp_path) as deployment,
        Inventory(deployment.start("inventory").address, timeout=30) as client,
    ):
        server = deployment.primary_of(deployment.owner_key("ada"))
        client.publish_catalog(CATALOG)
        client.create("ada", "player")
        before = server.info("stats")["total_reads_processed"]
        client.batch_apply(transaction("ada", ops.add("gold")) for _ in range(200))
        assert server.info("stats")["total_reads_processed"] - before < 50
        assert client.get("ada").items[0].count == 200


def test_a_plain_grpc_client_finds_the_reason_in_error_info_and_in_trailers(ada, service):
    request = ApplyRequest(transaction=transaction(ada.id, ops.add("gold"), ops.remove("nothing")))
    with grpc.insecure_channel(service.address) as channel, pytest.raises(grpc.RpcError) as failure:
        InventoryServiceStub(channel).Apply(request)
    info = ErrorInfo()
    assert rpc_status.from_call(failure.value).details[0].Unpack(info)
    facts = {"haversack-operation": "1", "haversack-revision": "1"}
    assert (failure.value.code(), info.reason, info.domain) == (
        grpc.StatusCode.NOT_FOUND,
        "ITEM_NOT_FOUND",
        "haversack",
    )
    assert dict(info.metadata) == facts
    assert (
        dict(failure.value.trailing_metadata()).items()
        >= (facts | {"haversack-reason": "ITEM_NOT_FOUND"}).items()
    )
