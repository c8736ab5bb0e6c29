"""Plays fixture_game.py on each kind of ledger, and writes what is stored to a new folder.

    faketime 2020-01-01 redis-server --port 6390 --save "" --appendonly yes --appendfsync always &
    python -m tests.system.formats.make_fixture redis://127.0.0.1:6390 tests/system/formats/format_3

A fixture never changes once it is released.
Redis's clock must be in the past, and what is kept lasts 99 years, so that it opens the same on any date.
"""

import json
import sys
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from chaos.postgresql import LocalPostgresql
from haversack import Loot, errors
from haversack.v1.ledger_pb2 import LEDGER_STATE_READY
from haversack_tools.support import backup
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.system.formats import answers, fixture_game, raw_keys, raw_tables
from tests.system.formats.fixture_game import LONG

SETTINGS = dict.fromkeys(
    (
        *("receipt_seconds", "delta_log_seconds", "history_seconds", "sweep_seconds"),
        *("grant_log_seconds", "drop_log_seconds", "grant_delivery_seconds", "drop_delivery_seconds"),
    ),
    LONG,
)


def wait_for_ledgers(services):
    def is_level(client):
        ledger = client.get_ledger()
        return ledger.state == LEDGER_STATE_READY and not ledger.lag_seconds

    wait_until(lambda: is_level(services.inventory) and is_level(services.loot))


def stop(services):
    services.loot_service.stop()
    services.inventory_service.stop()


def leave_unfinished(deployment, services):
    """Cat's roll stays pending, and Dan's is past its deadline when the inventory service returns."""
    for player, window in (("cat", LONG), ("dan", 0.001)):
        settings = {"inventory_address": services.inventory_service.address, "grant_delivery_seconds": window}
        replica = deployment.start("loot", **SETTINGS | settings)
        with Loot(replica.address, retry=False) as loot:
            loot.roll(table="wish")
            services.inventory_service.stop()
            with suppress(errors.Unavailable):
                loot.grant(player, table="wish", seed=3)
            services.inventory_service.start()
        replica.stop()
    wait_until(lambda: services.loot.get_pity("dan"))


def play(deployment):
    """Leaves entries only in the ledger, in both stores, and only in Redis. Returns the services' answers."""
    services = Services(deployment, ledger_pause_seconds=0)
    fixture_game.begin(services.inventory, services.loot)
    wait_until(lambda: not deployment.redis.xlen(f"{deployment.owner_key('eve')}:history"))
    wait_for_ledgers(services)
    stop(services)

    services = Services(deployment, **SETTINGS)
    fixture_game.go_on(services.inventory, services.loot)
    leave_unfinished(deployment, services)
    answers.of_state(services.inventory, services.loot)  # Reading refits the owners.
    wait_for_ledgers(services)
    stop(services)

    services = Services(deployment, **SETTINGS, ledger_drain_seconds=10)
    wait_for_ledgers(services)
    clients = services.inventory, services.loot
    answered = answers.of_ledger(*clients)  # Before the last moves, since a feed waits for the archiver.
    fixture_game.end(*clients)
    answered |= answers.of_state(*clients)
    fixture_game.retire_the_relic(services.inventory)  # Every owner has yet to be refitted.
    stop(services)
    return answered


def make(redis_url, folder, ledger_url=None):
    with tempfile.TemporaryDirectory() as logs, Deployment(redis_url, Path(logs)) as deployment:
        if datetime.fromtimestamp(deployment.redis.time()[0], UTC).year > 2020:
            sys.exit(__doc__)
        if ledger_url:
            deployment.new_ledger = lambda *_: ledger_url
        folder.mkdir(parents=True)
        lines = (json.dumps([name, each]) for name, answer in play(deployment).items() for each in answer)
        (folder / "answers.jsonl").write_text("\n".join(lines) + "\n")
        keys = raw_keys.dump(deployment.redis, deployment.namespace)
        (folder / "redis.json").write_text(json.dumps(keys, indent=1) + "\n")
        (folder / "ledger.sql").write_text(raw_tables.dump(deployment.ledger_url()), "utf-8")
        if not ledger_url:
            services = Services(deployment, **SETTINGS)
            backup.export(services.inventory, services.loot, folder / "export.jsonl")


if __name__ == "__main__":
    make(sys.argv[1], Path(sys.argv[2], "sqlite"))
    with closing(LocalPostgresql()) as server:
        make(sys.argv[1], Path(sys.argv[2], "postgresql"), server.url())
