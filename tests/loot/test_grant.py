from itertools import pairwise

import pytest

from haversack import errors, limits, ops, scatter
from haversack.v1 import loot_pb2 as pb
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, Game, won
from tests.loot.racing import at_once

PRICE = ops.of("gem", 100)


def test_a_ten_pull_is_paid_for_and_delivered_in_one_transaction(game, loot, ada):
    before = game.inventory.get(ada).revision
    answer = loot.grant(ada, table="wish", draws=10, cost=ops.of("gem", 900))

    assert [each.items[0].definition for each in answer.roll.results] == (["pebble"] * 4 + ["ring"]) * 2
    assert game.holdings(ada) == {"gem": 100, "pebble": 8, "ring": 2}
    assert answer.outcome.revision == before + 1


def test_a_grant_that_cannot_be_paid_for_is_voided_and_reveals_nothing(game, loot):
    player = game.owner(gem=99)
    loot.set_pity(player, {"ring": 4})
    with pytest.raises(errors.NotEnough) as refusal:
        loot.grant(player, table="wish", cost=PRICE)

    (roll,) = loot.list_rolls(player)
    assert (roll.status, roll.refusal.message) == (pb.ROLL_STATUS_VOIDED, refusal.value.message)
    assert not (roll.results or roll.HasField("seed") or roll.pity_after)
    assert (loot.get_pity(player), game.holdings(player), refusal.value.operation) == (
        {"ring": 4},
        {"gem": 99},
        0,
    )


def test_a_refusal_is_replayed_to_its_request_id_but_frees_the_once_key(game, loot):
    player = game.owner()
    order = {"table": "wish", "cost": PRICE, "once_key": "offer-1"}
    for _ in range(2):
        with pytest.raises(errors.NotEnough):
            loot.grant(player, **order, request_id="first")
        game.inventory.apply(player, ops.add("gem", 100))
    assert not loot.grant(player, **order, request_id="second").replayed
    with pytest.raises(errors.NotEnough):
        loot.grant(player, **order, request_id="first")
    assert loot.grant(player, **order, request_id="third").replayed
    assert game.holdings(player) == {"gem": 100, "pebble": 1}


def test_a_bag_with_room_only_for_the_rare_result_buys_no_free_re_roll(game, loot):
    player = game.owner("pocket", gem=100)
    assert won(loot.grant(player, table="box", cost=PRICE, seed=1).roll) == {"sword": 1}
    assert game.holdings(player) == game.holdings(player, "overflow") == {"sword": 1}


def test_an_owner_without_headroom_for_the_worst_case_is_refused_whatever_the_result(game, loot):
    player = game.owner(gem=100)
    for count in [1000] * 9 + [limits.ITEMS_IN_OWNER - 9004]:
        game.inventory.apply(player, ops.add("pebble", count, to="stash"))
    smallest = next(s for s in range(99) if loot.roll(table="skeleton", seed=s).results[0].total_rolls == 2)
    with pytest.raises(errors.LimitExceeded):
        loot.grant(player, table="skeleton", seed=smallest)
    assert next(loot.list_rolls(player)).status == pb.ROLL_STATUS_VOIDED
    assert loot.grant(player, table="hoard").outcome.delta.added


def test_a_drop_that_could_carry_too_many_reservations_is_refused_whatever_the_result(game, loot, zone):
    raid = [f"{number:0128}" for number in range(limits.RESERVED_FOR)]
    with pytest.raises(errors.LimitExceeded, match="reservations"):
        loot.drop(zone, HERE, table="skeleton", quantity=5, party=raid)
    assert ([roll.status for roll in loot.list_rolls(zone)], game.holdings(zone)) == (
        [pb.ROLL_STATUS_VOIDED],
        {},
    )


def test_a_grant_from_a_server_that_the_player_has_left_is_voided(game, loot, ada):
    old, new = game.inventory.owner(ada).claim(), game.inventory.owner(ada).claim()
    with pytest.raises(errors.StaleClaim):
        loot.grant(ada, table="wish", claim=old)
    assert loot.grant(ada, table="wish", claim=new).roll.pity_before == {"ring": 0}


@pytest.mark.parametrize(
    "mistake",
    [
        {"to": "attic"},
        {"cost": ops.ref("")},
        {"cost": ops.ref("gone")},
        {"cost": ops.made_by(5)},
        {"cost": ops.of("unicorn", 1)},
    ],
)
def test_a_callers_mistake_voids_the_roll_and_moves_no_pity(game, loot, ada, mistake):
    with pytest.raises(errors.Refused):
        loot.grant(ada, table="wish", **mistake)
    assert next(loot.list_rolls(ada)).status == pb.ROLL_STATUS_VOIDED
    assert (loot.get_pity(ada), game.holdings(ada)) == ({}, {"gem": 1000})


def test_a_missing_destination_voids_even_a_roll_that_gave_nothing(game, loot, ada):
    """Otherwise a player's misses would count towards pity, and only the wins be undone."""
    with pytest.raises(errors.ContainerNotFound):
        loot.grant(ada, table="empty", to="attic")
    with pytest.raises(errors.ContainerNotFound):
        loot.drop(ada, HERE, table="empty")
    with pytest.raises(errors.InvalidPosition):
        loot.drop(ada, scatter(HERE, container="bag"), table="empty")
    assert [roll.status for roll in loot.list_rolls(ada)] == [pb.ROLL_STATUS_VOIDED] * 3
    assert game.holdings(ada) == {"gem": 1000}


def test_a_chest_receives_the_loot_but_the_pity_is_the_players(game, loot, ada):
    chest = game.owner()
    roll = loot.grant(chest, table="wish", player=ada, to="stash").roll
    assert (game.holdings(chest, "stash"), list(loot.list_rolls(ada))) == ({"pebble": 1}, [roll])
    assert (loot.get_pity(ada), loot.get_pity(chest)) == ({"ring": 1}, {})


def test_players_who_open_one_chest_at_once_fill_it_once(game, replicas):
    chest = game.owner()
    answers = at_once(
        6, lambda n: replicas[n % 2].grant(chest, table="skeleton", player=f"{chest}-{n}", once_key="open")
    )
    assert len({answer.roll.id for answer in answers}) == 1
    assert game.holdings(chest) == won(answers[0].roll)


def test_a_once_key_can_be_given_an_end(game, loot, ada):
    def claim_reward():
        try:
            return not loot.grant(ada, table="wish", once_key="daily", once_key_seconds=0.05).replayed
        except errors.AlreadyApplied:
            return False

    assert claim_reward()
    wait_until(claim_reward)
    assert game.holdings(ada)["pebble"] == 2


def test_concurrent_draws_never_skip_or_double_a_pity_step(game, replicas):
    player = game.owner(gem=2300)
    tables = ["wish", "wish", "other_wish"]
    answers = at_once(30, lambda n: replicas[n % 2].grant(player, table=tables[n % 3], cost=PRICE))

    assert sum(isinstance(answer, errors.NotEnough) for answer in answers) == 7
    paid = [roll for roll in replicas[0].list_rolls(player) if roll.status == pb.ROLL_STATUS_DELIVERED][::-1]
    assert all(earlier.pity_after == later.pity_before for earlier, later in pairwise(paid))
    assert game.holdings(player) == won(*paid)
    assert (len(paid), won(*paid)["ring"], replicas[1].get_pity(player)) == (23, 4, {"ring": 3})


def test_support_sets_some_counters_and_a_repeat_cannot_undo_a_draw(loot, ada):
    loot.set_pity(ada, {"old": 7, "gone": 1})
    assert loot.set_pity(ada, {"ring": 2, "gone": 0}, request_id="case-1") == {"old": 7, "ring": 2}
    loot.grant(ada, table="wish")
    assert loot.set_pity(ada, {"ring": 2, "gone": 0}, request_id="case-1") == {"old": 7, "ring": 3}
    with pytest.raises(errors.RequestIdReused):
        loot.set_pity(ada, {"ring": 1}, request_id="case-1")


def test_a_players_counters_are_bounded(loot, ada):
    loot.set_pity(ada, {f"c{n}": 1 for n in range(limits.PITY_COUNTERS)})
    with pytest.raises(errors.LimitExceeded):
        loot.set_pity(ada, {"one_more": 1})
    assert len(loot.set_pity(ada, {"one_more": 1, "c0": 0})) == limits.PITY_COUNTERS


def test_a_player_whom_rolls_took_past_that_bound_is_exported_and_imported(loot, ada):
    counters = {f"c{n}": 1 for n in range(limits.PITY_COUNTERS)}
    loot.set_pity(ada, counters)
    loot.grant(ada, table="wish")
    parts = list(loot.export_player(ada))
    loot.erase_player(ada)
    loot.import_player(parts)
    assert loot.get_pity(ada) == counters | {"ring": 1}


def test_roll_uses_the_pity_given_and_moves_nobodys(loot):
    answer = loot.roll(table="wish", pity={"ring": 3}, draws=3)
    assert ([each.items[0].definition for each in answer.results], answer.pity) == (
        ["pebble", "ring", "pebble"],
        {"ring": 1},
    )


def test_odds_are_for_the_long_run_or_for_a_players_next_draw(loot, ada):
    def chance_of_ring(**options):
        return next(
            each.chance for each in loot.get_odds(table="wish", **options).items if each.definition == "ring"
        )

    assert chance_of_ring() == pytest.approx(0.2)
    assert chance_of_ring(player=ada) == pytest.approx(0)
    loot.grant(ada, table="wish", draws=4)
    assert (chance_of_ring(player=ada), loot.get_odds(table="wish", player=ada).pity) == (1, {"ring": 4})


def test_odds_list_the_eligible_entries(loot):
    odds = loot.get_odds(table="box", quantity=0.5)
    assert [(entry.item, entry.weight) for entry in odds.entries] == [("ring", 1), ("sword", 1000)]
    assert (odds.total_weight, odds.nothing, odds.estimated_from) == (1001, pytest.approx(0.5), 0)


@pytest.mark.parametrize(
    "draw", [{"table": "banner"}, {"table": "empty"}, {"table": "hoard", "quantity": 0}], ids=str
)
def test_a_paid_grant_from_which_nothing_could_drop_is_refused_and_free(game, loot, ada, draw):
    paid = {"cost": ops.of("gem", 100), "once_key": "order"}
    with pytest.raises(errors.NothingToDrop):
        loot.grant(ada, **draw, **paid)
    (logged,) = loot.list_rolls(ada)
    assert (game.holdings(ada), logged.status) == ({"gem": 1000}, pb.ROLL_STATUS_VOIDED)
    assert not loot.grant(ada, table="banner", tags="Event.Spring", **paid).replayed
    assert game.holdings(ada)["gem"] == 900


def test_with_no_ledger_a_refused_grant_is_logged_only_as_long_as_a_drop(deployment):
    game = Game(deployment, ledger_url="none")
    loot = game.loot
    poor = game.owner(gem=100)
    paid = loot.grant(poor, table="wish", cost=ops.of("gem", 100)).roll
    with pytest.raises(errors.NotEnough):
        loot.grant(poor, table="wish", cost=ops.of("gem", 100), once_key="order")
    refused, _ = loot.list_rolls(poor)
    days = [
        game.deployment.redis.ttl(*game.keys_with(f":roll:{roll.id}")) // 86_400 for roll in (paid, refused)
    ]
    assert days in ([89, 0], [90, 0])
