import pytest

from haversack import errors, ops, pickup_request, scatter
from tests.loot.racing import at_once


@pytest.fixture
def pile(loot, zone):
    """100 bones at (3, 4, 0)."""
    return loot.spawn(zone, scatter(candidates=[(3, 4)]), ops.new_item("bone", 100)).drops[0]


def test_a_pickup_moves_the_very_item_to_the_player(game, loot, zone, ada, pile):
    answer = loot.pickup(ada, zone, pile)
    assert (answer.picked_up, answer.left_over) == (100, 0)
    assert (
        [item.id for item in answer.outcome.delta.added]
        == list(answer.outcome.counterparty_delta.removed)
        == [pile.id]
    )
    assert (game.holdings(ada, "bag"), game.holdings(zone)) == ({"bone": 100}, {})


def test_what_does_not_fit_stays_on_the_ground(game, loot, zone, pile):
    player = game.owner("pocket", bone=20)
    with pytest.raises(errors.NoRoom):
        loot.pickup(player, zone, pile)
    answer = loot.pickup(player, zone, pile, partial=True)
    assert (answer.picked_up, answer.left_over) == (80, 20)
    assert (game.holdings(player), game.holdings(zone)) == ({"bone": 100}, {"bone": 20})


def test_a_pickup_can_take_some_into_the_containers_named(game, loot, zone, ada, pile):
    assert loot.pickup(ada, zone, pile, count=30, to=["stash", "bag"]).picked_up == 30
    assert (game.holdings(ada, "stash")["bone"], game.holdings(zone)) == (30, {"bone": 70})


def test_a_drop_beyond_reach_is_refused(loot, zone, ada, pile):
    with pytest.raises(errors.OutOfReach):
        loot.pickup(ada, zone, pile, reach=ops.reach(0, 0, distance=4.9))
    assert loot.pickup(ada, zone, pile, reach=ops.reach(0, 0, distance=5)).picked_up == 100


def test_a_pickup_cannot_reach_into_another_players_bag(game, loot, ada):
    with pytest.raises(errors.AccessDenied):
        loot.pickup(game.owner(), ada, game.inventory.get(ada).items[0])


def test_twenty_players_race_for_one_drop_through_two_processes(game, replicas, zone, pile):
    players = [game.owner() for _ in range(20)]
    answers = at_once(20, lambda n: replicas[n % 2].pickup(players[n], zone, pile))
    assert sum(isinstance(answer, errors.ItemNotFound) for answer in answers) == 19
    assert sorted(game.holdings(player)["bone"] for player in players) == [0] * 19 + [100]


def test_a_batch_answers_each_pickup_in_its_place(loot, zone, ada, pile):
    counts = [60, 0, 60, 40]
    first, malformed, too_many, rest = loot.batch_pickup(
        pickup_request(ada, zone, pile, count=n) for n in counts
    )
    assert (first.picked_up, rest.picked_up) == (60, 40)
    assert (type(malformed), type(too_many)) == (errors.InvalidRequest, errors.NotEnough)


def test_the_client_tells_its_listeners_of_a_players_refusals(game, loot, zone, pile, monkeypatch):
    heard, player = [], game.owner("pocket", ring=1)
    monkeypatch.setattr(loot, "refusal_listeners", [heard.append])
    with pytest.raises(errors.NoRoom):
        loot.pickup(player, zone, pile)
    loot.batch_pickup([pickup_request(player, zone, pile)])
    assert [(each.owner, each.error.reason) for each in heard] == [(player, "NO_ROOM")] * 2
