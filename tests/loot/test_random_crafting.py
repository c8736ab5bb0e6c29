"""Modifiers on new items, and a Grant that changes or destroys a target."""

from collections import Counter

import pytest

from haversack import attributes_of, errors, limits, ops
from haversack.v1 import loot_pb2 as pb
from haversack.v1.history_pb2 import HISTORY_KIND_CHANGED
from haversack_tools.support.replay import roll_again, ruleset_from
from tests.loot.game import CATALOG, HERE, TABLES, Game
from tests.loot.racing import at_once
from tests.loot.unlucky import BEFORE_CLOSE, BEFORE_DELIVERY, crash


def give(game, owner, item="blade", count=1, **options):
    return game.inventory.apply(owner, ops.add(item, count, **options)).results[0].landed[0].item_id


def held(game, owner, item_id):
    return next((item for item in game.inventory.get(owner).items if item.id == item_id), None)


def seed_that(loot, *, destroys):
    def does(seed):
        return any(each.destroy for each in loot.roll(table="upgrade", seed=seed).results[0].modifiers)

    return next(seed for seed in range(100) if does(seed) == destroys)


def test_a_drop_has_its_contents_and_as_many_sockets_as_were_rolled(game, loot, zone):
    seen = set()
    for seed in range(12):
        ada, dropped = game.owner(), loot.drop(zone, HERE, table="armoury", seed=seed)
        (blade,) = dropped.drops
        loot.pickup(ada, zone, blade)
        gems = ops.add("ring", 3, to=ops.inside(blade), on_no_room="partial")
        opened = len(game.inventory.apply(ada, gems).results[0].landed)
        assert (opened, game.holdings(ada)["pebble"]) == (attributes_of(blade).get("slots", 0), 1)
        assert [each.name for each in dropped.rolls[0].results[0].modifiers] == [f"slots {opened}"] * bool(
            opened
        )
        seen.add(opened)
    assert seen == {0, 1, 2}


def test_the_odds_give_each_modifier_and_any_item_with_a_tag(loot):
    odds = loot.get_odds(table="armoury", quantity=2, item_tags=["rarity", "Cursed"])
    assert [(each.tag, each.chance, each.mean) for each in odds.tags] == [("rarity", 1, 2), ("Cursed", 0, 0)]
    assert [(each.definition, each.name, each.chance, each.share) for each in odds.modifiers] == [
        ("blade", f"slots {count}", 1 - 0.75**2, 0.25) for count in (1, 2)
    ]


def test_a_reroll_is_paid_rolled_applied_and_logged_together(game, loot, ada):
    blade = give(game, ada, level=7, attributes={"edge": 0, "name": "Sting", "big": 2**62 + 1})
    for _ in range(3):
        answer = loot.grant(ada, table="reroll", target=blade)
    edge = answer.roll.results[0].modifiers[1].set["edge"].integer
    assert attributes_of(held(game, ada, blade)) == {
        "edge": edge,
        "name": "Sting",
        "big": 2**62 + 1,
        "rerolls": 2,
    }
    assert (game.holdings(ada)["gem"], answer.roll.target, answer.roll.context.level) == (985, blade, 7)
    entries = list(game.inventory.history(ada, roll_id=answer.roll.id))
    assert [(each.kind == HISTORY_KIND_CHANGED, each.amount) for each in entries] == [(True, 0), (False, -5)]
    assert roll_again(answer.roll, ruleset_from(loot.get_tables())).matches


def test_the_callers_level_comes_before_the_targets(game, loot, ada):
    blade = give(game, ada, level=7)
    loot.grant(ada, table="reroll", target=blade, level=4)
    assert "rerolls" not in held(game, ada, blade).attributes


def test_parts_go_to_overflow_when_their_slot_closes_or_their_item_breaks(game, loot, ada):
    parts = [ops.new_item("pebble"), ops.new_item("ring")]
    blade = give(game, ada, attributes={"slots": 1}, contents=parts)
    loot.grant(ada, table="reroll", target=blade)
    assert game.holdings(ada, "overflow") == {"ring": 1}
    loot.grant(ada, table="upgrade", target=blade, seed=seed_that(loot, destroys=True))
    assert (game.holdings(ada, "overflow"), game.holdings(ada, "bag")) == (
        {"ring": 1, "pebble": 1},
        {"bone": 1},
    )


@pytest.mark.parametrize("destroys", [False, True])
def test_a_target_that_any_result_would_not_suit_is_refused_whatever_would_be_rolled(
    game, loot, ada, destroys
):
    full = {f"a{n}": 1 for n in range(limits.ATTRIBUTES)}
    blade = give(game, ada)
    unsuited = [
        ("absent", errors.ItemNotFound),
        (give(game, ada, "gold", 2), errors.ExpectationFailed),
        (ops.ref(blade, revision=held(game, ada, blade).revision + 1), errors.ExpectationFailed),
        (give(game, ada, attributes={"plus": "two"}), errors.AttributeOutOfRange),
        (give(game, ada, attributes=full), errors.LimitExceeded),
        (give(game, ada, attributes={"story": "x" * 4080}), errors.LimitExceeded),
    ]
    before = game.inventory.get(ada)
    for target, refusal in unsuited:
        with pytest.raises(refusal):
            loot.grant(ada, table="upgrade", target=target, seed=seed_that(loot, destroys=destroys))
    assert game.inventory.get(ada) == before
    assert [(roll.status, len(roll.results)) for roll in loot.list_rolls(ada)] == [
        (pb.ROLL_STATUS_VOIDED, 0)
    ] * 6


def test_a_price_that_uses_up_the_target_voids_the_roll(game, loot, ada):
    blade = give(game, ada)
    with pytest.raises(errors.ItemNotFound):
        loot.grant(ada, table="upgrade", target=blade, cost=ops.of("blade", 1))
    assert held(game, ada, blade) and next(loot.list_rolls(ada)).status == pb.ROLL_STATUS_VOIDED


def test_modifiers_need_a_target(loot, zone, ada):
    for call in (lambda: loot.grant(ada, table="upgrade"), lambda: loot.drop(zone, HERE, table="upgrade")):
        with pytest.raises(errors.InvalidRequest, match="for a Grant with a target"):
            call()


def test_concurrent_upgrades_each_count_once_or_are_free(game, replicas, ada):
    blade, seed = give(game, ada), seed_that(game.loot, destroys=False)
    answers = at_once(10, lambda n: replicas[n % 2].grant(ada, table="upgrade", target=blade, seed=seed))
    done = sum(isinstance(each, pb.GrantResponse) for each in answers)
    assert done and (attributes_of(held(game, ada, blade)), game.holdings(ada)["gem"]) == (
        {"plus": done},
        1000 - 5 * done,
    )


def upgrade(game, owner, blade, *, destroys=True):
    seed = seed_that(game.loot, destroys=destroys)
    return lambda loot, **ids: loot.grant(owner, table="upgrade", target=blade, seed=seed, **ids)


@pytest.mark.parametrize("step", [BEFORE_DELIVERY, BEFORE_CLOSE])
def test_a_timeout_does_not_save_an_item_that_was_to_break(game, loot, ada, step):
    call = upgrade(game, ada, blade := give(game, ada))
    ids = crash(game, step, call)
    assert [len(roll.results) for roll in loot.list_rolls(ada)] == [0]
    assert call(loot, **ids).replayed
    assert (held(game, ada, blade), game.holdings(ada)) == (None, {"gem": 995, "bone": 1})


@pytest.mark.parametrize("destroys", [False, True])
def test_moving_the_target_meanwhile_voids_a_good_result_as_it_does_a_bad_one_unseen(
    game, loot, ada, destroys
):
    call = upgrade(game, ada, blade := give(game, ada), destroys=destroys)
    ids = crash(game, BEFORE_DELIVERY, call)
    game.inventory.apply(ada, ops.place(blade, "stash"))
    with pytest.raises(errors.ExpectationFailed):
        call(loot, **ids)
    (roll,) = loot.list_rolls(ada)
    assert (roll.status, len(roll.results), roll.HasField("seed")) == (pb.ROLL_STATUS_VOIDED, 0, False)
    assert (attributes_of(held(game, ada, blade)), game.holdings(ada)["gem"]) == ({}, 1000)


def test_support_delivers_an_upgrade_in_doubt_to_the_item_as_it_is_now(game, loot, ada):
    call = upgrade(game, ada, blade := give(game, ada), destroys=False)
    ids = crash(game, BEFORE_DELIVERY, call, grant_delivery_seconds=0.001)
    with pytest.raises(errors.TooLate):
        call(loot, **ids)
    game.inventory.apply(ada, ops.update(blade, set={"plus": 4}))
    for _ in range(2):
        loot.settle_roll(ada, next(loot.list_rolls(ada)).id, "deliver")
    assert (attributes_of(held(game, ada, blade)), game.holdings(ada)["gem"]) == ({"plus": 5}, 995)


@pytest.mark.parametrize("depth", [1, 2])
def test_loot_for_a_container_within_the_target_does_not_save_it_from_breaking(own_game, depth):
    game, ada = own_game, own_game.owner(gem=1000)
    sack = inner = give(game, ada, "sack")
    for _ in range(depth - 1):
        inner = give(game, ada, "sack", to=ops.inside(inner))
    seed = seed_that(game.loot, destroys=True)
    roll = game.loot.grant(ada, table="upgrade", target=sack, to=[f"@{inner}", "bag"], seed=seed).roll
    assert (roll.status, held(game, ada, sack)) == (pb.ROLL_STATUS_DELIVERED, None)
    assert game.holdings(ada) == +Counter(gem=995, bone=1, sack=depth - 1)


def test_loot_for_a_slot_that_the_same_draw_closes_goes_to_overflow(own_game):
    game, ada = own_game, own_game.owner()
    blade = give(game, ada, attributes={"slots": 1}, contents=[ops.new_item("pebble")])
    game.loot.grant(ada, table="seal", target=blade, to=[f"@{blade}", "bag"])
    assert game.holdings(ada, "overflow") == {"ring": 1}


def test_other_loot_takes_the_place_of_a_target_that_breaks(game, loot):
    ada = game.owner("pocket", gem=5)
    blade = give(game, ada, to="bag")
    loot.grant(ada, table="upgrade", target=blade, to="bag", seed=seed_that(loot, destroys=True))
    assert game.holdings(ada, "bag") == {"bone": 1}


@pytest.fixture
def own_game(deployment):
    game = Game(deployment)
    sack = {"container": {"kind": "list"}}
    game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | {"sack": sack}})
    seal = {"pick": "each", "entries": [{"unset": ["slots"]}, {"item": "ring"}]}
    game.loot.publish_tables({"tables": TABLES["tables"] | {"seal": seal}})
    return game
