"""Items between two owners: trades, chests, mail, drops and pickups."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import errors, ops
from haversack.ops import everything_in, of, point
from haversack.v1.state_pb2 import CAUSE_SERVER_ACT, CAUSE_TRANSACTION, ITEM_STATE_DROPPED

HERE = point("ground", 0, 0)


def test_a_giver_keeps_all_three_when_the_receiver_has_room_for_one(ada, bo):
    ada.fill("abc")
    bo.fill("x.")
    refusal = ada.refuses(
        errors.NoRoom, ops.claim(), ops.exchange(give=everything_in("bag"), authority="agreed"), facing=bo
    )
    assert refusal.operation == 1


def test_two_full_bags_can_trade(ada, bo):
    ada.fill("AA")
    bo.fill("xy")
    outcome = ada.facing(bo).exchange(give=ada["A"], take=everything_in("bag"), authority="agreed")
    assert (ada.picture(known_to=bo), bo.picture(known_to=ada)) == (["xy"], ["AA"])
    assert (outcome.delta.owner, list(outcome.delta.removed)) == (ada.id, [ada.ids["A"]])
    assert [item.id for item in outcome.counterparty_delta.added] == [ada.ids["A"]]
    assert [each.item_id for each in outcome.results[0].given] == [ada.ids["A"]]


def test_a_gift_may_overflow_at_the_receiver(ada, bo):
    bo.fill("x")
    ada.facing(bo).exchange(give=ada.give("sword"), authority="agreed", their_no_room="overflow")
    assert bo.stacks("overflow") == [("sword", 1)]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda holder: holder.update(holder["pouch"], level=2),
        lambda holder: holder.remove(holder["gold"], 1),
        lambda holder: holder.place(holder["gold"], "wallet"),
        lambda holder: holder.add("ring", to=holder["pouch"].contents),
        lambda holder: holder.resize(holder["pouch"].contents, width=1, height=1),
        lambda holder: holder.resize(holder["pouch"].contents, max_weight=1),
    ],
)
@pytest.mark.parametrize("cheat", [0, 1])
def test_a_trade_fails_if_either_offer_changed_after_it_was_agreed(ada, bo, tamper, cheat):
    for holder in (ada, bo):
        holder.give("gold", 100, to=holder.give("pouch").contents)
    trade = ops.exchange(
        give=ops.unchanged(ada["pouch"]), take=ops.unchanged(bo["pouch"]), authority="agreed"
    )
    ada.add("arrow")  # What is not on offer may change.
    ada.using(counterparty=bo.id, dry_run=True).apply(trade)
    tamper((ada, bo)[cheat])
    ada.refuses(errors.ExpectationFailed, trade, facing=bo)


def test_a_pile_is_picked_up_whole_or_as_far_as_it_fits(ada, zone):
    ada.fill("a", a=("arrow", 20))
    pile = zone.give("arrow", 100, to=HERE)
    ada.refuses(errors.NoRoom, ops.exchange(take=pile), facing=zone)
    result = ada.facing(zone).exchange(take=pile, on_no_room="partial").results[0]
    assert (ada.counts(), zone["arrow"].count) == ([100], 20)
    assert [(each.item_id, each.count) for each in result.left_over] == [(pile.id, 20)]


def test_part_of_a_stack_moves_under_a_new_id_and_the_whole_under_its_own(ada, zone):
    arrows = ada.give("arrow", 10)
    ada.facing(zone).exchange(give=ops.lot(arrows, 4), give_to=point("ground", 1.5, -2.25, 1e9, yaw=90))
    ada.facing(zone).exchange(give=arrows, give_to=HERE)
    part, rest = zone.view.items()
    assert (part.count, part.id != arrows.id, rest.count, rest.id) == (4, True, 6, arrows.id)
    assert (part.position, part.state) == (point("ground", 1.5, -2.25, 1e9, yaw=90), ITEM_STATE_DROPPED)


def test_a_drop_needs_a_point(ada, zone):
    ada.refuses(errors.InvalidPosition, ops.exchange(give=ada.give("sword")), facing=zone)


def test_one_transaction_cannot_take_the_same_items_twice(ada, zone):
    pile = zone.give("arrow", 10, to=HERE)
    six = ops.exchange(take=ops.lot(pile, 6))
    ada.refuses(errors.NotEnough, six, six, facing=zone)
    ada.refuses(errors.ItemNotFound, ops.exchange(take=[pile, pile]), facing=zone)
    ada.facing(zone).apply(six, ops.exchange(take=of("arrow")))
    assert (ada.counts(), zone.counts()) == ([10], [])


@pytest.mark.parametrize("count", [3, 10])
def test_an_item_in_a_bag_arrives_once_when_both_are_taken(ada, zone, count):
    gold = ops.lot(zone.give("gold", 10, to=zone.give("pouch", to=HERE).contents), count)
    ada.refuses(errors.Refused, ops.exchange(take=[zone["pouch"], gold]), facing=zone)
    ada.facing(zone).exchange(take=[gold, zone["pouch"], of("gold")])
    assert (ada.view.count("gold", container="bag"), ada.view.count("gold"), zone.stacks()) == (count, 10, [])


def test_of_twenty_players_at_one_drop_one_gets_it(new, zone, inventory, second_replica):
    players = [new("player") for _ in range(20)]
    pickup = ops.exchange(take=zone.give("sword", to=HERE))
    clients = [inventory, second_replica] * 10
    with ThreadPoolExecutor(20) as pool:
        calls = [
            pool.submit(client.apply, player.id, pickup, counterparty=zone.id)
            for client, player in zip(clients, players, strict=True)
        ]
    assert sorted(type(call.exception()).__name__ for call in calls) == ["ItemNotFound"] * 19 + ["NoneType"]
    assert sum(player.view.count("sword") for player in [*players, zone]) == 1


def test_ids_resolve_only_inside_the_owner_named(ada, bo):
    theirs = bo.give("sword")
    ada.refuses(errors.ItemNotFound, ops.remove(theirs))
    ada.refuses(errors.ItemNotFound, ops.exchange(give=theirs, authority="server"), facing=bo)


def test_a_missing_counterparty_refuses_the_exchange(ada):
    ada.refuses(errors.OwnerNotFound, ops.exchange(give=ada.give("sword")), counterparty="nobody")


def test_containers_are_private_by_default(ada, bo):
    sword, ring = bo.give("sword"), ada.give("ring")
    for operation in (
        ops.exchange(take=sword),
        ops.exchange(take=everything_in("bag")),
        ops.exchange(give=ring),
    ):
        ada.refuses(errors.AccessDenied, operation, facing=bo)
    ada.refuses(errors.NotEnough, ops.exchange(take=of("sword", 1)), facing=bo)


def test_a_mailbox_takes_deposits_from_anyone_and_gives_only_to_its_owner(ada, bo):
    ada.facing(bo).exchange(give=ada.give("ring"), give_to="mail")
    ada.refuses(errors.AccessDenied, ops.exchange(take=ada.ids["ring"]), facing=bo)
    bo.transfer(everything_in("mail"), "bag")
    assert bo.stacks("bag") == [("ring", 1)]


def test_a_guild_bank_lists_who_may_deposit_and_who_may_withdraw(ada, bo, new):
    guild = new("guild")
    guild.set_access("bag", deposit=ops.access(add=[ada.id, bo.id]), withdraw=ops.access(add=ada.id))
    bo.facing(guild).exchange(give=bo.give("gold", 500))
    bo.refuses(errors.AccessDenied, ops.exchange(take=of("gold", 1, within="bag")), facing=guild)
    ada.facing(guild).exchange(take=of("gold", 200))
    guild.set_access("bag", withdraw=ops.access(remove=ada.id))
    ada.refuses(errors.AccessDenied, ops.exchange(take=everything_in("bag")), facing=guild)
    assert (ada.counts(), guild.counts()) == ([200], [300])


def test_a_corpse_takes_a_players_gear_and_only_that_player_gets_it_back(ada, bo, new):
    ada.equip(ada.give("sword"))
    ada.equip(ada.give("crown"))
    corpse = new("corpse")
    death = corpse.facing(ada).apply(
        ops.exchange(take=everything_in("gear"), authority="server"),
        ops.set_access("remains", withdraw=ops.access(add=ada.id)),
    )
    assert (ada.stacks(), death.counterparty_delta.cause) == ([], CAUSE_SERVER_ACT)
    bo.refuses(errors.AccessDenied, ops.exchange(take=everything_in("remains")), facing=corpse)
    assert ada.facing(corpse).exchange(take=everything_in("remains")).delta.cause == CAUSE_TRANSACTION
    assert corpse.stacks() == [("crown", 1)]  # Bound, so only the server can hand it back.
    ada.facing(corpse).exchange(take=everything_in("remains"), authority="server")
    assert ada.stacks() == [("sword", 1), ("crown", 1)]


def test_an_item_binds_on_pickup_in_a_player_but_not_in_a_chest(ada, bo, new):
    chest = new("chest")
    assert not chest.give("relic").bound
    ada.facing(chest).exchange(take=chest["relic"])
    (relic,) = ada.view.items()
    assert relic.bound
    ada.refuses(errors.ItemBound, ops.exchange(give=relic), facing=chest)
    bo.refuses(errors.ItemBound, ops.exchange(take=relic, authority="agreed"), facing=ada)
    ada.place(relic, ada.give("pouch").contents)
    ada.refuses(errors.ItemBound, ops.exchange(give=ada["pouch"], authority="agreed"), facing=bo)
    ada.facing(bo).exchange(give=ada["pouch"], authority="server")
    assert bo.view.count("relic") == 1


def test_take_all_takes_what_fits_and_passes_over_what_does_not(ada, new):
    chest = new("chest").fill("BBa", "BBc")
    ada.fill("..")
    ada.facing(chest).exchange(take=everything_in("bag"), on_no_room="partial")
    assert (ada.picture(known_to=chest), chest.picture()) == (["ac"], ["BB.", "BB."])


def test_quick_stack_moves_only_what_the_chest_already_holds(ada, new):
    chest = new("chest")
    chest.add("potion", 4)
    ada.apply(ops.add("potion", 3), ops.add("arrow", 9))
    chest.facing(ada).exchange(take=everything_in("bag"), only_matching=True, authority="agreed")
    assert (chest.stacks(), ada.stacks()) == ([("potion", 5), ("potion", 2)], [("arrow", 9)])


def test_a_reserved_drop_is_for_its_players_until_it_is_reassigned(ada, bo, zone):
    drop = zone.give("sword", to=HERE, drop=ops.drop_terms(reserved_for=ada.id))
    bo.refuses(errors.Reserved, ops.exchange(take=drop), facing=zone)
    assert not bo.facing(zone).exchange(take=everything_in("ground")).HasField("delta")
    zone.update(drop, drop=ops.drop_terms(reserved_for=bo.id))
    ada.refuses(errors.Reserved, ops.exchange(take=drop), facing=zone)
    (sword,) = bo.facing(zone).exchange(take=drop).delta.added
    assert not sword.reserved_for


def test_a_reservation_covers_a_dropped_bags_contents_and_a_split_pile(ada, bo, zone):
    terms = ops.drop_terms(reserved_for=ada.id)
    gold = zone.give("gold", 9, to=zone.give("pouch", to=HERE, drop=terms).contents)
    part = zone.split(zone.give("arrow", 9, to=HERE, drop=terms), 4).results[0].landed[0].item_id
    for item in (gold, part):
        bo.refuses(errors.Reserved, ops.exchange(take=item), facing=zone)


def test_a_pickup_may_be_limited_by_reach(ada, zone):
    drop = zone.give("sword", to=point("ground", 2, 3, 6))
    ada.refuses(
        errors.OutOfReach, ops.exchange(take=drop, reach=ops.reach(0, 0, 0, distance=6.99)), facing=zone
    )
    ada.facing(zone).exchange(take=drop, reach=ops.reach(0, 0, 0, distance=7))
    assert zone.stacks() == []
