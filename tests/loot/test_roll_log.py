import pytest

from haversack import errors, ops
from haversack.v1 import loot_pb2 as pb
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, Game


def test_a_record_says_what_was_asked_and_what_came_of_it(loot, ada):
    granted = loot.grant(
        ada, table="wish", level=7, tags="Event", cost=ops.of("gem", 5), note="shop", request_id="r"
    )
    roll = loot.get_roll(ada, granted.roll.id)

    assert roll == granted.roll
    assert (roll.kind, roll.status, roll.player) == (pb.ROLL_KIND_GRANT, pb.ROLL_STATUS_DELIVERED, ada)
    assert (roll.origin.table, roll.context.level, roll.cost[0].count, roll.note) == ("wish", 7, 5, "shop")
    assert (roll.request_id, roll.tables_version, roll.recorded_at_ms > 0) == ("r", 1, True)


def test_a_drop_is_in_its_players_log_or_else_in_its_zones(loot, zone, ada):
    (nobodys,), (hers,) = (loot.drop(zone, HERE, table="hoard", player=player).rolls for player in ("", ada))
    granted = loot.grant(ada, table="hoard").roll
    assert (list(loot.list_rolls(zone)), list(loot.list_rolls(ada))) == ([nobodys], [granted, hers])
    assert list(loot.list_rolls(ada, kind="drop")) == [hers]
    for roll_id in (nobodys.id, "not an id"):
        with pytest.raises(errors.RollNotFound):
            loot.get_roll(ada, roll_id)


def test_pages_run_from_the_newest_and_are_not_shifted_by_new_rolls(loot, ada):
    ids = [loot.grant(ada, table="empty").roll.id for _ in range(5)]
    request, pages = pb.ListRollsRequest(owner=ada, page_size=2), []
    while not pages or request.page_token:
        page = loot._call("ListRolls", request, pb.ListRollsResponse)
        pages.append([roll.id for roll in page.rolls])
        request.page_token = page.next_page_token
        loot.grant(ada, table="empty")
    assert pages == [[ids[4], ids[3]], [ids[2], ids[1]], [ids[0]]]


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    """The log in Redis alone. tests/ledger has it with a ledger."""
    with Deployment(redis_url, tmp_path_factory.mktemp("roll-log")) as deployment:
        yield Game(deployment, ledger_url="none")


@pytest.fixture(scope="module")
def loot(game):
    return game.loot


@pytest.fixture(scope="module")
def forgetful(game):
    """A replica whose log keeps drops for a moment, and grants a moment longer."""
    service, client = game.replica(drop_log_seconds=0.3, grant_log_seconds=0.6)
    yield client
    service.stop()


def test_retention_leaves_no_key_behind(game, loot, forgetful, zone):
    kept = game.owner("zone")
    for client, each in ((loot, kept), (forgetful, zone)):
        client.drop(each, HERE, table="hoard", once_key="rat", player=f"{each}-killer")
    assert game.keys_with(f"{{{kept}}}:once:") and game.keys_with(f"{{{kept}-killer}}:log")
    wait_until(lambda: not game.keys_with(zone))


def test_a_short_lived_drop_does_not_take_a_grant_out_of_the_log(game, loot, forgetful, zone, ada):
    granted = loot.grant(ada, table="hoard").roll
    forgetful.drop(zone, HERE, table="hoard", player=ada)
    wait_until(lambda: list(loot.list_rolls(ada)) == [granted])
    loot.grant(ada, table="hoard")
    (log,) = game.keys_with(f"{{{ada}}}:log")
    assert game.deployment.redis.zcard(log) == 2


def test_a_grants_once_key_outlasts_the_log(game, forgetful, ada):
    forgetful.grant(ada, table="hoard", once_key="quest-7")
    wait_until(lambda: not list(forgetful.list_rolls(ada)))
    with pytest.raises(errors.AlreadyApplied):
        forgetful.grant(ada, table="hoard", once_key="quest-7")
    assert game.holdings(ada)["gold"] == 250


def test_a_record_from_a_newer_release_is_refused(game, loot, ada):
    roll = loot.grant(ada, table="empty").roll
    (key,) = game.keys_with(f":roll:{roll.id}")
    game.deployment.redis.hset(key, "format", 3)
    with pytest.raises(errors.NewerFormat):
        loot.get_roll(ada, roll.id)
