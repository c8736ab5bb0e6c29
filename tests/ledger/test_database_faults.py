"""Play goes on whatever the database does, and the ledger catches up with every entry exactly once."""

import signal
from urllib.parse import urlsplit

import pytest
from pydantic import ValidationError

from haversack import Inventory, errors
from haversack.v1 import ledger_pb2 as pb
from haversack_kit.settings import ServiceSettings
from tests.helpers.proxy import Proxy
from tests.helpers.services import log_of, metric
from tests.helpers.waiting import wait_until
from tests.ledger.game import NEVER_TRIM, QUICK, Game


@pytest.fixture
def wire(postgresql, deployment):
    """A proxy between the deployment's services and their PostgreSQL."""
    with Proxy(urlsplit(postgresql.url).netloc.rpartition("@")[2]) as proxy:
        direct = postgresql.new_ledger(None, f"ledger_{deployment.namespace[-8:]}")
        proxy.url = direct.replace(urlsplit(direct).netloc, f"postgres@{proxy.address}")
        proxy.direct_url = direct
        yield proxy


def amounts(game, owner):
    return [record.entry.amount for record in game.inventory.feed(owners=[owner.id])]


def test_with_the_database_down_play_goes_on_and_the_lag_is_measured(deployment, wire):
    game = Game(deployment, ledger_url=wire.url, metrics_port=0)
    ada = game.new()
    ada.add("gold", 1)
    game.wait_until_trimmed()
    wire.edit_request = lambda chunk: None

    ada.add("gold", 2)
    game.inventory.erase_owner(game.new().id)
    wait_until(lambda: metric(game.service, "haversack_ledger_lag_seconds") > 0.3)
    status, history = (
        game.inventory.get_ledger(),
        Inventory(game.service.address, retry=False).history(ada.id),
    )
    assert (status.state, status.lag_seconds > 0.3) == (pb.LEDGER_STATE_UNREACHABLE, True)
    assert next(history).amount == 2
    with pytest.raises(errors.Unavailable, match="the ledger's database"):
        next(history)
    assert not game.inventory.audit_owner(ada.id).is_compared_with_ledger
    assert log_of(game.service, "the ledger is not being written")

    del wire.edit_request
    game.wait_until_trimmed()
    assert amounts(game, ada) == [1, 2]
    wait_until(lambda: metric(game.service, "haversack_ledger_lag_seconds") == 0)


def test_a_commit_whose_reply_is_lost_is_not_written_again(deployment, wire):
    game = Game(deployment, ledger_url=wire.url)
    ada, state = game.new(), {"copied": False, "cut": False}
    game.wait_until_trimmed()

    def lose_the_commit(chunk):
        state["copied"] |= b"COPY 1" in chunk
        if state["copied"] and not state["cut"] and b"COMMIT" in chunk:
            state["cut"] = True
            return None
        return chunk

    wire.edit_reply = lose_the_commit
    ada.add("gold", 5)
    game.wait_until_trimmed()
    assert (state["cut"], amounts(game, ada)) == (True, [5])
    game.assert_the_books_balance()


def test_a_database_that_hangs_holds_up_neither_play_nor_the_services_stop(deployment, wire):
    game = Game(deployment, ledger_url=wire.url)
    ada = game.new()
    game.wait_until_trimmed()
    wire.edit_request = lambda chunk: b""
    ada.add("gold", 5)
    assert "did not answer" in game.inventory.get_ledger().cause
    game.stop()
    assert log_of(game.service, "stopped")
    del wire.edit_request
    game.restart(ledger_url=wire.url)
    assert amounts(game, ada) == [5]


def test_a_database_that_refuses_writes_as_a_full_one_does_loses_nothing(game, store):
    ada = game.new()
    game.wait_until_trimmed()
    if store == "sqlite":
        game.sql(
            "CREATE TRIGGER no_room BEFORE INSERT ON inventory_totals"
            " BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
        )
    else:
        body = "BEGIN RAISE disk_full USING MESSAGE = ''disk is full''; END"
        game.sql(f"CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
        game.sql("CREATE TRIGGER no_room BEFORE INSERT ON inventory_totals EXECUTE FUNCTION no_room()")
    ada.add("gold", 5)
    wait_until(lambda: "disk is full" in str(log_of(game.service, "the ledger is not being written")))
    assert game.story(ada) == [("created", "gold", 5)]

    game.sql("DROP TRIGGER no_room" + " ON inventory_totals" * (store == "postgresql"))
    game.wait_until_trimmed()
    assert amounts(game, ada) == [5]


def test_one_replica_writes_and_another_takes_over_when_it_is_killed(game):
    game.restart(metrics_port=0, **NEVER_TRIM)
    wait_until(lambda: metric(game.service, "haversack_ledger_archiver"))
    second = game.deployment.start("inventory", metrics_port=0, **QUICK)
    ada = game.new()
    ada.add("gold", 1)
    assert (amounts(game, ada), metric(second, "haversack_ledger_entries_total")) == ([1], 0)
    ada.add("gold", 2)

    game.service.process.send_signal(signal.SIGKILL)

    game.wait_until_trimmed()
    game.restart()
    assert amounts(game, ada) == [1, 2]


def test_a_failover_that_loses_the_last_rows_loses_no_entry(game):
    ada = game.new()
    ada.add("gold", 1)
    game.wait_until_trimmed()
    put_back = game.save_ledger()
    game.restart(**NEVER_TRIM)
    ada.add("gold", 2)
    assert amounts(game, ada) == [1, 2]
    put_back()
    game.restart()
    game.wait_until_trimmed()
    assert (amounts(game, ada), game.gaps(ada.id)) == ([1, 2], [])


@pytest.mark.parametrize("named", ["another game's", "empty", "an old copy"])
def test_a_wrong_database_is_named_loses_nothing_further_and_can_be_adopted(game, named):
    ada = game.new()
    ada.add("gold", 1)
    game.wait_until_trimmed()
    put_back = game.save_ledger()
    game.restart()
    lost_at_ms = game.deployment.now_ms()
    ada.add("gold", 2)
    game.wait_until_trimmed()
    url = game.deployment.ledger_url(None if named == "an old copy" else f"{game.deployment.namespace}-other")
    put_back()
    if named == "another game's":
        other = Game(game.deployment, namespace=f"{game.deployment.namespace}-other")
        other.new(owner="stranger").add("ring")
        other.inventory.economy()
        other.stop()

    game.restart(ledger_url=url)
    ada.add("gold", 4)

    assert named in wait_until(lambda: log_of(game.service, "the ledger is not being written"))[0]["cause"]
    assert game.inventory.get_ledger().state == pb.LEDGER_STATE_MISMATCHED
    for ask in (lambda: game.story(ada), lambda: list(game.inventory.feed()), game.inventory.economy):
        with pytest.raises(errors.LedgerMismatch, match=named):
            ask()
    assert game.histories_in_redis()

    (gap,) = game.inventory.adopt_ledger().gaps

    assert (gap.cause, gap in game.gaps(ada.id)) == (pb.GAP_CAUSE_LOST, True)
    assert named == "another game's" or gap.from_ms <= lost_at_ms <= gap.until_ms
    game.assert_the_books_balance()
    game.wait_until_trimmed()
    assert [count for *_, count in game.story(ada)] == ([1, 4] if named == "an old copy" else [4])
    assert [record.gap for record in game.inventory.feed(owners=["nobody"])] == [gap]


def test_the_right_database_goes_on_after_a_wrong_one(game):
    ada = game.new()
    ada.add("gold", 1)
    game.wait_until_trimmed()
    game.restart(ledger_url=game.deployment.ledger_url("empty"))
    ada.add("gold", 2)
    wait_until(lambda: log_of(game.service, "the ledger is not being written"))
    game.restart()
    assert (amounts(game, ada), game.gaps(ada.id), list(game.inventory.adopt_ledger().gaps)) == (
        [1, 2],
        [],
        [],
    )


def test_an_emptied_redis_undoes_nothing(game):
    game.new().add("gold", 1)
    game.inventory.economy()
    game.redis.delete(*game.deployment.keys())
    assert (
        "Redis has lost"
        in wait_until(lambda: log_of(game.service, "the ledger is not being written"))[-1]["cause"]
    )
    assert game.sql("SELECT DISTINCT standing FROM inventory_rows") == [(0,)]


def test_a_database_that_a_later_release_has_changed_is_left_alone(game):
    game.inventory.economy()
    game.sql("INSERT INTO inventory_migrations VALUES ('service/999_later')")
    game.restart()
    assert "a later release" in game.inventory.get_ledger().cause


@pytest.mark.parametrize(
    "url",
    [
        "ledger.db",
        "sqlite://",
        "sqlite:///:memory:",
        "postgresql://u:a/b@host/db",
        "postgresql://u:a@b@host/db",
        "postgresql://h/d?x",
    ],
)
def test_a_url_that_would_be_misread_is_refused(url):
    with pytest.raises(ValidationError, match="%40"):
        ServiceSettings(ledger_url=url)
