import math
from itertools import combinations

import pytest

from haversack import AsyncLoot, attributes_of, drop_request, errors, ops, scatter
from haversack.v1 import loot_pb2 as pb
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, tally, won
from tests.loot.racing import at_once


def place(item):
    point = item.position.point
    return point.x, point.y, point.z


def test_what_was_rolled_lies_scattered_on_the_ground(game, loot, zone):
    answer = loot.drop(zone, scatter((5, 7, 9), radius=4, spacing=1, up="y"), table="skeleton", level=10)

    assert list(answer.drops) == list(game.inventory.get(zone).items)
    assert tally(answer.drops) == won(*answer.rolls)
    assert 2 <= answer.rolls[0].results[0].total_rolls <= 4
    points = [place(item) for item in answer.drops]
    assert all(y == 7 and math.dist((x, z), (5, 9)) <= 4 for x, y, z in points)
    assert all(math.dist(*pair) >= 1 for pair in combinations(points, 2))


def test_a_seed_gives_the_result_that_roll_foretells_but_new_item_ids(loot, zone):
    foretold = loot.roll(table="skeleton", level=10, quantity=5, seed=3)
    first, second = (loot.drop(zone, HERE, table="skeleton", level=10, quantity=5, seed=3) for _ in range(2))

    assert first.rolls[0].results == second.rolls[0].results == foretold.results
    assert list(map(place, first.drops)) == list(map(place, second.drops))
    assert {item.id for item in first.drops}.isdisjoint(item.id for item in second.drops)
    swords = [(item.level, attributes_of(item)) for item in first.drops if item.definition == "sword"]
    rolled = foretold.results[0].items
    assert (
        swords == [(item.level, attributes_of(item)) for item in rolled if item.definition == "sword"] != []
    )


def test_unseeded_rolls_differ_and_report_a_seed_that_repeats_them(loot):
    first, second = loot.roll(table="skeleton", draws=5), loot.roll(table="skeleton", draws=5)
    assert first.results != second.results
    assert loot.roll(table="skeleton", draws=5, seed=first.seed) == first


def test_a_count_above_the_stack_limit_drops_as_stacks_apart(loot, zone):
    drops = loot.drop(zone, HERE, pool="era.ancient.Egypt").drops
    assert [item.count for item in drops] == [100, 100, 50]
    assert len(set(map(place, drops))) == 3


def test_a_source_drops_its_guaranteed_items_on_the_games_candidates(loot, zone):
    spots = [(n, 0, 0) for n in range(9)]
    drops = loot.drop(zone, scatter(candidates=spots, container="cellar"), source="boss", level=2).drops
    assert (drops[0].definition, drops[0].level, drops[0].position.container) == ("key", 30, "cellar")
    assert list(map(place, drops)) == spots[:4]


def test_an_empty_roll_is_logged_and_changes_nothing(game, loot, zone):
    answer = loot.drop(zone, HERE, table="empty")
    assert (list(answer.drops), answer.rolls[0].status) == ([], pb.ROLL_STATUS_DELIVERED)
    assert not game.holdings(zone)


def test_watchers_get_a_drop_with_its_display_name(game, loot, zone):
    watch = game.inventory.watch([zone])
    events = iter(watch)
    assert next(events).HasField("snapshot")
    answer = loot.spawn(zone, HERE, ops.new_item("bone", 150), "ring", note="quest")
    delta = next(event.delta for event in events if event.HasField("delta"))
    watch.cancel()

    assert [(item.definition, item.count) for item in delta.added] == [
        ("bone", 100),
        ("bone", 50),
        ("ring", 1),
    ]
    assert (delta.definitions["bone"].name, delta.note, delta.request_id) == (
        "Old Bone",
        "quest",
        answer.roll.id,
    )


def test_a_drop_despawns_after_its_lifetime(game, loot, zone):
    assert loot.drop(zone, HERE, table="hoard", terms=ops.drop_terms(lifetime_seconds=0.05)).drops
    wait_until(lambda: not game.holdings(zone))


def test_a_repeated_request_gets_the_first_answer(game, replicas, zone):
    first, again = (loot.drop(zone, HERE, table="skeleton", request_id="kill-1") for loot in replicas)
    assert (first.replayed, again.replayed) == (False, True)
    assert (again.drops, again.rolls) == (first.drops, first.rolls)
    with pytest.raises(errors.RequestIdReused):
        replicas[0].drop(zone, HERE, table="hoard", request_id="kill-1")
    assert game.holdings(zone) == won(*first.rolls)


def test_drop_calls_for_one_death_at_once_make_one_set_of_drops(game, replicas, zone):
    killers = [game.owner() for _ in range(8)]
    answers = at_once(
        8, lambda n: replicas[n % 2].drop(zone, HERE, table="skeleton", once_key="rat-7", player=killers[n])
    )

    assert all(list(answer.drops) == list(game.inventory.get(zone).items) for answer in answers)
    assert sum(not answer.replayed for answer in answers) == 1
    assert sum(len(list(replicas[0].list_rolls(killer))) for killer in killers) == 1


def test_a_drop_that_is_refused_leaves_its_once_key_free(game, loot, ada):
    with pytest.raises(errors.OwnerNotFound):
        loot.drop(f"{ada}-zone", HERE, table="wish", player=ada, once_key="rat")
    assert loot.get_pity(ada) == {}
    game.inventory.create(f"{ada}-zone", "zone")
    assert loot.drop(f"{ada}-zone", HERE, table="wish", player=ada, once_key="rat").drops
    assert loot.get_pity(ada) == {"ring": 1}


def test_a_drop_into_an_owner_without_that_ground_is_voided(game, loot, ada):
    with pytest.raises(errors.ContainerNotFound):
        loot.drop(ada, HERE, table="hoard")
    with pytest.raises(errors.RuleBroken):
        loot.drop(ada, scatter(HERE, container="bag"), table="hoard")
    assert [roll.status for roll in loot.list_rolls(ada)] == [pb.ROLL_STATUS_VOIDED] * 2
    assert game.holdings(ada) == {"gem": 1000}


def test_a_shared_drop_is_for_those_in_the_party_at_the_kill(game, loot, zone):
    first, second, latecomer = (game.owner() for _ in range(3))
    loot.drop(zone, HERE, table="hoard", party=[first, second], once_key="boss")
    answer = loot.drop(zone, HERE, table="hoard", party=[first, second, latecomer], once_key="boss")

    with pytest.raises(errors.Reserved):
        loot.pickup(latecomer, zone, answer.drops[0])
    assert loot.pickup(second, zone, answer.drops[0]).picked_up == 100


def test_a_reservation_lapses(game, loot, zone, ada):
    terms = ops.drop_terms(reserved_seconds=0.05)
    (drop, *_) = loot.drop(zone, HERE, table="hoard", party=["someone"], terms=terms).drops
    assert (list(drop.reserved_for), drop.reserved_until_ms > 0) == (["someone"], True)

    def picked_up():
        try:
            return loot.pickup(ada, zone, drop)
        except errors.Reserved:
            return None

    assert wait_until(picked_up).picked_up == 100


def test_personal_rolls_use_each_members_own_pity_and_log(game, loot, zone):
    lucky, other = game.owner(), game.owner()
    loot.set_pity(lucky, {"ring": 4})
    answer = loot.drop(zone, HERE, table="wish", party=[lucky, other], personal=True)

    assert [(item.definition, list(item.reserved_for)) for item in answer.drops] == [
        ("ring", [lucky]),
        ("pebble", [other]),
    ]
    assert (loot.get_pity(lucky), loot.get_pity(other)) == ({}, {"ring": 1})
    assert [*loot.list_rolls(lucky), *loot.list_rolls(other)] == list(answer.rolls)


def test_a_partys_personal_drops_differ_and_do_not_overlap(loot, zone):
    party = [f"{zone}-{n}" for n in range(10)]
    answer = loot.drop(zone, scatter(HERE, radius=2, spacing=1), table="skeleton", party=party, personal=True)
    assert len({roll.seed for roll in answer.rolls}) == 10
    assert all(math.dist(*pair) >= 1 for pair in combinations(map(place, answer.drops), 2))


def test_a_batch_answers_each_drop_in_its_place(game, loot, zone, ada):
    requests = [
        drop_request(zone, HERE, table=table, player=ada) for table in ["wish"] * 5 + ["missing", "hoard"]
    ]
    *wishes, missing, hoard = loot.batch_drop(requests)

    assert won(*(answer.rolls[0] for answer in wishes)) == {"pebble": 4, "ring": 1}
    assert isinstance(missing, errors.ContentNotFound)
    assert loot.batch_drop(requests)[-1].drops == hoard.drops
    assert game.holdings(zone) == {"pebble": 4, "ring": 1, "gold": 250}


async def test_the_async_client_plays_the_loop(game, zone, ada):
    async with AsyncLoot(game.loot_service.address) as loot:
        answer = await loot.drop(zone, HERE, table="hoard", player=ada)
        assert (await loot.pickup(ada, zone, answer.drops[0])).picked_up == 100
        assert [roll async for roll in loot.list_rolls(ada)] == list(answer.rolls)


def test_a_drop_that_would_lose_the_pity_in_its_odds_is_refused(game, loot, zone, ada):
    assert loot.get_odds(table="wish").items[-1].chance == pytest.approx(0.2)
    for nobody in ({}, {"party": [ada]}):
        with pytest.raises(errors.InvalidRequest, match="names its player"):
            loot.drop(zone, HERE, table="wish", **nobody)
    assert game.holdings(zone) == {}
    for _ in range(5):
        loot.drop(zone, HERE, table="wish", party=[ada], personal=True)
    assert game.holdings(zone) == {"pebble": 4, "ring": 1}
