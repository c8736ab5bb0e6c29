"""The feed gives every record once, in one order, from any place."""

import pytest

from haversack import AsyncInventory, Credentials, Inventory, errors, ops, transaction
from haversack.v1 import history_pb2 as pb
from tests.helpers.world import CATALOG
from tests.ledger.game import NEVER_TRIM, kind_of


def told(records):
    return [
        (each.entry.owner, kind_of(each.entry), each.entry.amount)
        for each in records
        if each.HasField("entry")
    ]


def test_it_has_each_entry_as_history_does_and_resumes_after_any_record(game):
    ada, bo = game.new(), game.new()
    ada.add("gold", 9)
    ada.facing(bo).exchange(give=ops.of("gold", 4), authority="agreed")
    bo.remove(ops.of("gold", 1))
    records = list(game.inventory.feed())

    for owner in (ada, bo):
        own = [record.entry for record in records if record.entry.owner == owner.id]
        assert own == list(game.inventory.history(owner.id))[::-1]
    assert [record.position for record in records] == sorted({record.position for record in records})
    for number, record in enumerate(records, 1):
        assert list(game.inventory.feed(resume_token=record.resume_token)) == records[number:]
        assert list(game.inventory.feed(after_position=record.position)) == records[number:]


def test_filters_pass_over_records_and_the_token_still_moves(game):
    ada, bo = game.new(), game.new()
    game.inventory.batch_apply(transaction(bo.id, ops.add("gold"), ops.add("gold")) for _ in range(400))
    ada.remove(ada.give("sword"))
    ada.add("gold", 3)
    bo.add("sword")

    assert len(told(game.inventory.feed())) == 804
    assert told(game.inventory.feed(owners=[ada.id], definitions=["sword", "'"])) == [
        (ada.id, "created", 1),
        (ada.id, "destroyed", -1),
    ]
    losses = game.inventory.feed(kinds=[pb.HISTORY_KIND_DESTROYED])
    assert [record.WhichOneof("record") for record in losses] == ["entry"]
    assert list(game.inventory.feed(resume_token=losses.resume_token)) == []


def test_a_publish_is_recorded_with_who_and_why(game):
    secret = "a-secret-of-sixteen"
    game.restart(admin_tokens=f"maya:{secret}")
    with Inventory(game.service.address, credentials=Credentials(secret)) as maya:
        maya.publish_catalog(CATALOG | {"recipes": {}}, note="no crafting for a week", origin="main")
        first, second = (record.publication for record in maya.feed())
    assert (first.version, second.version, second.time_ms >= first.time_ms > 0) == (1, 2, True)
    assert (second.caller, second.note, second.origin) == ("maya", "no crafting for a week", "main")


def test_a_follower_goes_on_through_a_restart(game):
    ada, amounts = game.new(), []
    feed = game.inventory.feed(follow=True, definitions=["gold"])
    ada.add("gold", 1)
    for record in feed:
        amounts.append(record.entry.amount)
        if len(amounts) == 2:
            game.restart()
        if len(amounts) == 4:
            feed.cancel()
        ada.add("gold", len(amounts) + 1)
    assert amounts == [1, 2, 3, 4]


async def test_the_async_client_reads_it_too(game):
    game.new().add("gold", 5)
    async with AsyncInventory(game.service.address) as client:
        assert [record.entry.amount async for record in client.feed(definitions=["gold"])] == [5]
        feed = client.feed(follow=True)
        async for _ in feed.batches():
            feed.cancel()
        assert [record async for record in client.feed(resume_token=feed.resume_token)] == []


def test_a_token_for_records_that_the_database_has_lost_is_refused_and_an_earlier_one_goes_on(game):
    game.restart(**NEVER_TRIM)
    ada = game.new()
    ada.add("gold", 1)
    *_, kept = game.inventory.feed()
    put_back = game.save_ledger()
    game.restart(**NEVER_TRIM)
    ada.add("gold", 2)
    *_, lost = game.inventory.feed()
    put_back()
    game.restart()
    ada.add("gold", 3)

    assert told(game.inventory.feed(resume_token=kept.resume_token)) == [
        (ada.id, "created", 2),
        (ada.id, "created", 3),
    ]
    with pytest.raises(errors.FeedPositionLost) as refusal:
        list(game.inventory.feed(resume_token=lost.resume_token))
    assert refusal.value.code.name == "OUT_OF_RANGE"


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"resume_token": "yesterday"}, errors.InvalidRequest),
        ({"resume_token": "1-1", "after_position": 1}, errors.InvalidRequest),
        ({"after_position": -1}, errors.InvalidRequest),
        ({"owners": ["{"]}, errors.InvalidRequest),
        ({"definitions": ["gold"] * 1001}, errors.LimitExceeded),
        ({"after_position": 2**62}, errors.FeedPositionLost),
        ({"resume_token": "5-abc"}, errors.FeedPositionLost),
    ],
)
def test_a_bad_request_is_refused(inventory, options, error):
    with pytest.raises(error):
        list(inventory.feed(**options))
