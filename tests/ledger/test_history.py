"""History reaches back for as long as the ledger does, and says where it is cut."""

import pytest
from msgpack import packb

from haversack import errors, ops, transaction
from haversack.v1 import history_pb2 as pb
from haversack.v1.inventory_pb2 import Life, ListHistoryRequest, ListHistoryResponse
from haversack.v1.ledger_pb2 import GAP_CAUSE_LOST, GAP_CAUSE_NOT_KEPT, GAP_CAUSE_RETENTION
from tests.helpers.waiting import wait_until
from tests.ledger.game import NEVER_TRIM, Game

HERE = ops.point("ground", 0, 0)


def play_a_little(game):
    ada, bo = game.new(), game.new()
    sword, pile = ada.give("sword", attributes={"serial": 2**62, "name": "a\0b'; --"}), ada.give("arrow", 10)
    ada.using(roll_id="roll-1", once_key="chest").add("gold", 50)
    ada.update(sword, level=4)
    ada.split(pile, 4)
    ada.apply(ops.resize(ada.give("pouch").contents, max_weight=3))
    ada.facing(bo).exchange(give=sword, authority="agreed")
    return ada, sword, pile


def test_every_filter_gives_the_same_entries_from_the_ledger_as_from_redis(game):
    game.restart(**NEVER_TRIM)
    ada, sword, pile = play_a_little(game)
    everything = list(game.inventory.history(ada.id))
    filters = [
        {},
        {"item_id": sword.id},
        {"item_id": pile.id},
        {"definition": "arrow"},
        {"roll_id": "roll-1"},
        {"kinds": [pb.HISTORY_KIND_CHANGED, pb.HISTORY_KIND_GIVEN]},
        {"since_ms": everything[2].time_ms},
        {"until_ms": everything[0].time_ms + 1, "definition": "sword"},
        *({"entry_id": entry.id} for entry in everything),
    ]
    from_redis = [list(game.inventory.history(ada.id, **each)) for each in filters]
    assert [len(entries) for entries in from_redis[:6]] == [8, 3, 2, 2, 1, 2]
    assert from_redis[8:] == [[entry] for entry in everything]

    game.restart()
    game.wait_until_trimmed()

    assert [list(game.inventory.history(ada.id, **each)) for each in filters] == from_redis
    assert game.gaps(ada.id) == game.gaps("a stranger") == []


def test_a_sword_is_found_after_more_commits_than_redis_ever_kept(game):
    ada = game.new()
    ada.remove(ada.give("sword"))
    for _ in range(3):
        game.inventory.batch_apply(transaction(ada.id, ops.add("gold")) for _ in range(400))
    game.wait_until_trimmed()
    assert game.story(ada, definition="sword") == [("created", "sword", 1), ("destroyed", "sword", 1)]
    assert len(game.story(ada)) == 1202


@pytest.mark.parametrize("page_size", [1, 7, 1000])
def test_pages_hold_each_entry_once_while_entries_move_to_the_ledger(game, page_size):
    zone = game.new("zone")
    for level in range(1, 31):
        zone.add("r1x1", level % 4 + 1, level=level, to=HERE)
        if level == 10:
            game.wait_until_trimmed()
    request, seen = ListHistoryRequest(owner=zone.id, page_size=page_size), []
    for number, page in enumerate(game.inventory._pages("ListHistory", request, ListHistoryResponse)):
        assert len(page.entries) <= page_size
        seen += page.entries
        zone.add("ring", to=HERE)
        if number == 2:
            game.wait_until_trimmed()
    assert [entry.item.level for entry in seen] == [n for n in range(30, 0, -1) for _ in range(n % 4 + 1)]
    assert len({entry.id for entry in seen}) == len(seen)


def test_an_owner_that_expires_unvisited_is_ended_and_leaves_redis(game):
    corpse = game.new("corpse")
    corpse.add("sword")
    info = corpse.set_lifetime(0.3).delta.info
    assert game.redis.ttl(game.deployment.owner_key(corpse.id)) < 0

    wait_until(lambda: all(":receipt:" in key for key in game.deployment.keys_of(corpse.id)))

    assert game.story(corpse)[-1] == ("expired", "sword", 1)
    ended = Life(
        created_at_ms=info.created_at_ms, expires_at_ms=info.expires_at_ms, ended_at_ms=info.expires_at_ms
    )
    assert game.inventory.get_life(corpse.id).life == ended
    game.assert_the_books_balance()


def test_erasure_reaches_the_ledger_and_the_books_still_balance(game):
    ada, bo = game.new(), game.new()
    ada.add("gold", 70)
    game.wait_until_trimmed()
    ada.facing(bo).exchange(give=ops.of("gold", 30), authority="agreed")
    game.inventory.erase_owner(ada.id)
    assert (game.story(ada), game.inventory.get_life(ada.id).HasField("life")) == ([], False)

    game.wait_until_trimmed()

    assert (game.story(ada), game.inventory.get_life(ada.id).HasField("life")) == ([], False)
    for table, column in [("rows", "outbox"), ("holdings", "owner"), ("lives", "owner")]:
        left = game.sql(f"SELECT count(*) FROM inventory_{table} WHERE {column} = '{ada.id}'")
        assert left == [(int(table == "rows"),)]
    assert [record.erased_owner for record in game.inventory.feed(owners=[ada.id])] == [ada.id]
    assert game.inventory.economy("gold").days[-1].sinks == {"erasure": 40}
    game.assert_the_books_balance()


def test_a_late_drain_brings_no_erased_row_back_and_spares_the_next_owner_of_the_id(game):
    game.restart(**NEVER_TRIM)
    ada = game.new()
    ada.add("sword")
    (erased,) = game.inventory.history(ada.id)
    game.inventory.erase_owner(ada.id)
    assert game.story(ada, entry_id=erased.id) == []
    game.new(owner=ada.id).add("ring")
    game.assert_the_books_balance()
    game.restart()  # It reads the outbox from its start again.
    game.wait_until_trimmed()
    assert (game.story(ada), game.gaps(ada.id)) == ([("created", "ring", 1)], [])
    game.assert_the_books_balance()


def test_a_game_that_had_no_ledger_opens_one_with_its_history_and_balances(store, deployment):
    game = Game(deployment, ledger_url="none", history_length=3)
    ada, bo, corpse = game.new(), game.new(), game.new("corpse")
    sword = ada.give("sword")
    ada.add("gold", 100)
    ada.facing(bo).exchange(give=ops.of("gold", 30), authority="agreed")
    for _ in range(3):
        ada.add("dust")
    kept = list(game.inventory.history(ada.id))

    game.restart()
    game.assert_the_books_balance()
    game.wait_until_trimmed()

    assert list(game.inventory.history(ada.id)) == kept
    assert [(gap.cause, gap.until_ms) for gap in game.gaps(ada.id)] == [
        (GAP_CAUSE_NOT_KEPT, kept[-1].time_ms)
    ]
    assert game.gaps(ada.id, since_ms=kept[-1].time_ms) == game.gaps(bo.id) == []
    assert game.inventory.find_item(sword.id).holder == ada.id
    assert game.redis.ttl(game.deployment.owner_key(corpse.id)) == -1


def test_a_time_with_no_ledger_becomes_a_gap(game):
    game.restart(**NEVER_TRIM)
    ada = game.new()
    ada.add("sword")
    game.assert_the_books_balance()
    game.restart(ledger_url="none", history_length=1)
    ada.add("gold", 5)
    ada.add("gem")
    wait_until(lambda: game.redis.hget(f"{game.deployment.namespace}:ledger", "lapsed"))

    game.restart()

    wait_until(lambda: game.inventory.get_ledger().gaps)
    game.assert_the_books_balance()
    assert game.story(ada) == [("created", "sword", 1), ("created", "gem", 1)]
    assert [gap.cause for gap in game.gaps(ada.id)] == [GAP_CAUSE_LOST]


def test_retention_removes_old_rows_and_leaves_the_totals(game):
    ada, gone = game.new(), game.new()
    ada.add("gold", 9)
    game.inventory.delete(gone.id)
    *_, early = game.inventory.feed()
    ada.add("gold", 1)
    game.restart(history_seconds=0.2)

    wait_until(lambda: not game.story(ada) and not game.inventory.get_life(gone.id).HasField("life"))

    assert [gap.cause for gap in game.gaps(ada.id)] == [GAP_CAUSE_RETENTION]
    assert [record.gap.cause for record in game.inventory.feed()] == [GAP_CAUSE_RETENTION]
    with pytest.raises(errors.FeedPositionLost, match="retention"):
        list(game.inventory.feed(resume_token=early.resume_token))
    assert game.inventory.economy("gold").days[-1].supply == 10
    wait_until(lambda: not game.sql("SELECT 1 FROM inventory_cursors"))
    ada.add("gold", 2)
    assert (
        game.inventory.holders("gold").holdings[0].count,
        list(game.inventory.audit_owner(ada.id).damage),
    ) == (12, [])


def test_retention_frees_the_space_of_old_rows(game, store):
    game.new().add("gold")
    game.wait_until_trimmed()
    if store == "postgresql":
        game.sql("CREATE TABLE inventory_rows_1 PARTITION OF inventory_rows FOR VALUES FROM (0) TO (9)")
    columns = "position, entry_ms, entry_seq, digest, number, kind, standing, outbox, body, time_ms"
    game.sql(f"INSERT INTO inventory_rows ({columns}) VALUES (5, 0, 0, 0, 0, 1, 0, 'old', '', 0)")
    game.restart(history_seconds=3600)
    wait_until(lambda: not game.sql("SELECT 1 FROM inventory_rows WHERE outbox = 'old'"))
    assert game.sql("SELECT definition FROM inventory_rows WHERE kind = 1") == [("gold",)]


def test_a_malformed_entry_id_is_named(game):
    with pytest.raises(errors.InvalidRequest, match="entry_id"):
        list(game.inventory.history("ada", entry_id="1-2-3 OR 1=1"))


@pytest.mark.parametrize(
    "record",
    [
        b"\xc1",
        b"\xdd\x00\xff\xff\xff",
        b"\xa2\xff\xff",
        packb(7),
        packb(["gold"]),
        packb(["a\0", 1, 1, 1, 1, "bag", {}]),
        packb(["gold", 2**63, 1, 1, 1, "bag", {}]),
    ],
)
def test_a_damaged_record_in_an_owners_ending_does_not_stop_the_ledger(game, record):
    ada, bo = game.new(), game.new()
    game.redis.hset(game.deployment.owner_key(ada.id), f"i:{ada.give('gold', 5).id}", record)
    game.inventory.delete(ada.id)
    bo.add("sword")
    wait_until(
        lambda: game.inventory.holders("sword").holdings and not game.inventory.holders("gold").holdings
    )
    game.assert_the_books_balance()
