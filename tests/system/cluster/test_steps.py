"""An exchange stops, repeats or arrives late at each of its steps, and another process finishes it."""

import pytest

from haversack import Mirror, errors, ops
from haversack.v1 import history_pb2
from haversack_inventory.storage.cluster.attempts import Setback
from tests.helpers.waiting import wait_until
from tests.system.cluster.stepper import STEPS, assert_tidy, left_for_good

pytestmark = pytest.mark.cluster

SWORD, GOLD = [("sword", 1)], [("gold", 50)]


@pytest.fixture
def ada(new):
    holder = new("player")
    holder.give("gold", 50)
    return holder


@pytest.fixture
def chest(new):
    holder = new("chest")
    holder.give("sword")
    return holder


@pytest.fixture
async def trade(stepper, ada, chest):
    """Ada's gold for the chest's sword."""
    return (await stepper()).begin(ada, chest, ops.exchange(give=ada["gold"], take=chest["sword"]))


def holdings(*holders):
    return [holder.stacks() for holder in holders]


@pytest.mark.parametrize("last", STEPS)
async def test_a_retry_elsewhere_finishes_an_exchange_that_stopped_at_any_step(
    trade, last, inventory, ada, chest
):
    await trade.through(last)
    outcome = inventory.submit(trade.transaction)
    assert outcome.replayed == (last != "peek")
    assert (outcome.delta.revision, outcome.counterparty_delta.revision) == (3, 3)
    assert holdings(ada, chest) == [SWORD, GOLD]
    assert not inventory.audit_owner(ada.id).damage and not inventory.audit_owner(chest.id).damage


@pytest.mark.parametrize("last", ["decide", "finish"])
@pytest.mark.parametrize("frozen", [0, 1], ids=["actor", "counterparty"])
async def test_a_freeze_does_not_block_an_exchange_that_is_decided(
    trade, last, frozen, inventory, ada, chest
):
    await trade.through(last)
    (ada, chest)[frozen].freeze("a dispute")
    assert inventory.submit(trade.transaction).replayed
    assert holdings(ada, chest) == [SWORD, GOLD]


async def test_a_counterparty_that_is_frozen_before_the_decision_refuses(trade, inventory, ada, chest):
    await trade.through("prepare")
    chest.freeze("a dispute")
    with pytest.raises(errors.OwnerFrozen):
        inventory.submit(trade.transaction)
    assert holdings(ada, chest) == [GOLD, SWORD]


MEETINGS = {
    "a read": lambda inventory, ada: inventory.get(ada.id),
    "a write": lambda inventory, ada: ada.apply(ops.claim()),
    "a creation": lambda inventory, ada: inventory.create(ada.id, "player"),
    "a deletion": lambda inventory, ada: inventory.delete(ada.id),
    "an erasure": lambda inventory, ada: inventory.erase_owner(ada.id),
    "an export": lambda inventory, ada: inventory.export_owner(ada.id),
    "an audit": lambda inventory, ada: inventory.audit_owner(ada.id),
    "its history": lambda inventory, ada: list(inventory.history(ada.id)),
}


@pytest.mark.parametrize("last", ["prepare", "decide"])
@pytest.mark.parametrize("meeting", MEETINGS)
async def test_whoever_meets_a_lock_finishes_its_exchange(
    trade, last, meeting, inventory, deployment, ada, chest
):
    await trade.through(last)
    assert left_for_good(deployment, ada)
    MEETINGS[meeting](inventory, ada)
    assert_tidy(deployment, ada, chest)
    assert chest.stacks() == GOLD
    assert inventory.submit(trade.transaction).replayed


async def test_a_heartbeat_finishes_it_and_the_watcher_sees_both_sides(trade, inventory, ada, chest):
    with Mirror(inventory, [ada.id, chest.id]) as mirror:
        await trade.through("prepare")
        wait_until(lambda: mirror[ada.id].count("sword") and mirror[chest.id].count("gold"))
        assert mirror[ada.id].to_snapshot() == inventory.get(ada.id)


@pytest.mark.parametrize("last", ["prepare", "decide", "finish"])
async def test_the_sweeper_finishes_what_nobody_meets(trade, last, deployment, ada, chest):
    await trade.through(last)
    assert left_for_good(deployment, ada, chest)
    sweeping = deployment.start("inventory", exchange_sweep_seconds=0.01)
    assert_tidy(deployment, ada, chest)
    sweeping.stop()
    assert holdings(ada, chest) == [SWORD, GOLD]


async def test_each_step_after_prepare_may_be_repeated(trade, deployment, ada, chest):
    await trade.through("prepare")
    assert [await trade.decide() for _ in range(2)] == ["agreed"] * 2
    for step in (trade.finish, trade.finish, trade.forget, trade.decide, trade.finish, trade.forget):
        await step()
    assert holdings(ada, chest) == [SWORD, GOLD]
    assert (ada.view.revision, chest.view.revision) == (3, 3)
    assert not left_for_good(deployment, ada, chest)


async def test_a_repeated_prepare_finishes_the_first_and_replays_it(trade, ada, chest):
    await trade.through("prepare")
    assert await trade.prepare() is Setback.STALE_PEEK
    word, _ = await trade.prepare()
    assert (word, holdings(ada, chest)) == (b"replayed", [SWORD, GOLD])


async def test_a_verdict_outlasts_the_deadline_of_its_proposal(trade, deployment):
    await trade.through("forget")
    assert deployment.redis.ttl(trade.verdict_key) > 600


async def test_a_late_decide_does_not_give_again_after_the_verdict_has_expired(
    stepper, deployment, ada, chest
):
    gift = (await stepper()).begin(ada, chest, ops.exchange(give=ops.of("gold", 20)))
    await gift.through("forget")
    assert gift.decision.verdict == b"agreed"
    gift.set_deadline(deployment.now_ms() - 1)
    deployment.redis.delete(gift.verdict_key)
    before = holdings(ada, chest)
    assert await gift.decide() == "conflict"
    await gift.finish()
    await gift.forget()
    assert holdings(ada, chest) == before
    assert ada.view.count("gold") + chest.view.count("gold") == 50
    assert not left_for_good(deployment, ada, chest)


async def test_a_proposal_past_its_deadline_is_dropped_and_its_retry_commits(
    stepper, inventory, deployment, ada, chest
):
    gift = (await stepper(exchange_seconds=0.001)).begin(ada, chest, ops.exchange(give=ada["gold"]))
    await gift.through("prepare")
    deployment.wait_for_clock(deployment.now_ms() + 1)
    assert holdings(ada, chest) == [GOLD, SWORD]
    assert await gift.decide() == "conflict"
    assert not inventory.submit(gift.transaction).replayed
    assert holdings(ada, chest) == [[], SWORD + GOLD]


async def test_a_late_finish_leaves_the_next_exchanges_lock_alone(
    trade, stepper, new, deployment, ada, chest
):
    await trade.through("decide")
    assert ada.stacks() == SWORD
    bo = new("player")
    gift = (await stepper()).begin(ada, bo, ops.exchange(give=ops.of("sword"), give_to="mail"))
    await gift.through("prepare")
    await trade.finish()
    assert (bool(left_for_good(deployment, ada)), bo.stacks()) == (True, [])
    assert holdings(ada, bo, chest) == [[], SWORD, GOLD]


async def test_two_owners_that_lock_each_other_both_get_through(stepper, inventory, deployment, new, ada):
    bo, replica = new("player"), await stepper()
    bo.give("sword")
    there = replica.begin(ada, bo, ops.exchange(give=ada["gold"], give_to="mail"))
    back = replica.begin(bo, ada, ops.exchange(give=bo["sword"], give_to="mail"))
    for step in ("peek", "prepare"):
        for attempt in (there, back):
            await getattr(attempt, step)()
    assert [await there.decide(), await back.decide()] == ["conflict"] * 2
    assert [inventory.submit(each.transaction).replayed for each in (there, back)] == [False] * 2
    assert holdings(ada, bo) == [SWORD, GOLD]
    assert_tidy(deployment, ada, bo)


async def test_an_item_taken_since_the_peek_is_not_taken_again(trade, inventory, new, ada, chest):
    await trade.through("prepare")
    bo = new("player")
    bo.facing(chest).exchange(take=chest["sword"])
    assert await trade.decide() == "conflict"
    with pytest.raises(errors.ItemNotFound):
        inventory.submit(trade.transaction)
    assert holdings(ada, bo, chest) == [GOLD, SWORD, []]


async def test_an_item_changed_since_the_peek_arrives_as_it_is_now(trade, inventory, ada, chest):
    await trade.through("prepare")
    chest.update(chest["sword"], level=9)
    inventory.submit(trade.transaction)
    assert [item.level for item in ada.view.items()] == [9]


@pytest.mark.parametrize(("taken_meanwhile", "verdict"), [(6, "agreed"), (7, "conflict")])
async def test_a_stack_taken_in_part_needs_only_enough_left(stepper, ada, chest, taken_meanwhile, verdict):
    chest.give("arrow", 10)
    attempt = (
        await (await stepper()).begin(ada, chest, ops.exchange(take=ops.of("arrow", 4))).through("prepare")
    )
    chest.remove(ops.of("arrow", taken_meanwhile))
    assert await attempt.decide() == verdict
    assert ada.view.count("arrow") + chest.view.count("arrow") == 10 - taken_meanwhile


async def test_a_second_click_on_one_item_is_told_that_it_is_gone(stepper, inventory, ada, chest):
    take = ops.exchange(take=chest["sword"])
    second = await (await stepper()).begin(ada, chest, take).through("peek")
    ada.facing(chest).apply(take)
    assert await second.prepare() is Setback.STALE_PEEK
    with pytest.raises(errors.ItemNotFound):
        inventory.submit(second.transaction)


async def test_a_peek_may_be_overtaken_any_number_of_times(stepper, inventory, ada, chest):
    sword = chest["sword"]
    slow = (await stepper()).begin(ada, chest, ops.exchange(take=sword.id))
    for _ in range(3):
        await slow.peek()
        ada.facing(chest).exchange(take=sword.id)
        assert await slow.prepare() is Setback.STALE_PEEK
        ada.facing(chest).exchange(give=sword.id)
    assert not inventory.submit(slow.transaction).replayed


def test_an_item_that_a_restore_has_put_in_both_owners_is_refused_by_name(inventory, ada, chest):
    backup, sword = inventory.export_owner(chest.id), chest["sword"]
    ada.facing(chest).exchange(take=sword.id)
    inventory.import_owner(backup, overwrite=True, force=True)
    assert "twice" in ada.refuses(errors.ExpectationFailed, ops.exchange(take=sword.id), facing=chest).message


async def test_a_peek_from_before_the_actors_last_exchange_is_taken_again(stepper, inventory, ada, chest):
    replica = await stepper()
    await replica.begin(ada, chest, ops.exchange(give=ada["gold"])).through("prepare")
    back = await replica.begin(ada, chest, ops.exchange(take=ops.of("gold", 50))).through("peek")
    assert await back.prepare() is Setback.STALE_PEEK
    inventory.submit(back.transaction)
    assert holdings(ada, chest) == [GOLD, SWORD]


async def test_a_refusal_at_the_counterparty_is_final_and_changes_nothing(stepper, inventory, new, ada):
    chest = new("chest")
    gift = await (await stepper()).begin(ada, chest, ops.exchange(give=ada["gold"])).through("prepare")
    chest.give("r4x4")
    assert await gift.decide() == "refused"
    chest.remove(chest["r4x4"])
    with pytest.raises(errors.NoRoom):
        inventory.submit(gift.transaction)
    assert holdings(ada, chest) == [GOLD, []]


ENDINGS = {
    "deleted": lambda inventory, deployment, chest: inventory.delete(chest.id),
    "erased": lambda inventory, deployment, chest: inventory.erase_owner(chest.id),
    "expired": lambda inventory, deployment, chest: deployment.wait_for_clock(
        chest.apply(ops.set_lifetime(0.001)).delta.info.expires_at_ms
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
async def test_a_counterparty_that_ends_before_it_decides_gets_and_gives_nothing(
    trade, ending, inventory, deployment, ada, chest
):
    await trade.through("prepare")
    ENDINGS[ending](inventory, deployment, chest)
    with pytest.raises(errors.OwnerNotFound):
        inventory.submit(trade.transaction)
    assert ada.stacks() == GOLD
    assert_tidy(deployment, ada, chest)


@pytest.mark.parametrize("ending", ENDINGS)
async def test_a_counterparty_that_ends_after_it_agreed_has_still_given(
    trade, ending, inventory, deployment, ada, chest
):
    await trade.through("decide")
    ENDINGS[ending](inventory, deployment, chest)
    with pytest.raises(errors.OwnerNotFound):
        inventory.get(chest.id)
    assert ada.stacks() == SWORD
    assert_tidy(deployment, ada, chest)


async def test_a_locked_owner_outlives_its_lifetime_until_it_has_received(
    stepper, inventory, deployment, new, chest
):
    ghost = new("player", lifetime_seconds=600)
    attempt = await (await stepper()).begin(ghost, chest, ops.exchange(take=chest["sword"])).through("decide")
    records, *_, index = [key for key in deployment.keys_of(ghost.id) if key.endswith(("}", ":index"))]
    assert [deployment.redis.ttl(key) for key in (records, index)] == [-1, -1]
    await attempt.finish()
    assert deployment.redis.ttl(records) > 600 >= deployment.redis.ttl(index) > 0
    assert [entry.kind for entry in inventory.history(ghost.id)] == [history_pb2.HISTORY_KIND_RECEIVED]


async def test_a_full_redis_still_finishes_an_exchange_for_a_reader(trade, cluster, ada, chest):
    await trade.through("prepare")
    try:
        for server in cluster.servers:
            server.ask("CONFIG", "SET", "maxmemory", 1)
        assert holdings(ada, chest) == [SWORD, GOLD]
    finally:
        for server in cluster.servers:
            server.ask("CONFIG", "SET", "maxmemory", 0)
