"""Both services play on while PostgreSQL's disk is full. A container gives it a small one without root."""

import secrets

import pytest

from tests.helpers import containers
from tests.helpers.services import log_of
from tests.helpers.waiting import wait_until
from tests.ledger.outage import Outage

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]

DISK = "/var/lib/postgresql"


def test_nothing_is_lost_and_the_log_names_the_cause(engine, images, monkeypatch, cleanup, deployment):
    monkeypatch.setattr(containers, "POSTGRESQL_IMAGE", images["HAVERSACK_POSTGRESQL_IMAGE"])
    name = f"haversack-full-{secrets.token_hex(4)}"
    url = containers.postgresql_container(cleanup, name=name, tmpfs={DISK: "size=128m,mode=1777"})
    outage = Outage(deployment, url)
    container = engine.containers.get(name)
    assert b"No space left" in container.exec_run(["cp", "/dev/zero", f"{DISK}/ballast"]).output

    def play_until_both_are_refused():
        outage.play()
        logs = [log_of(service, "the ledger is not being written") for service in outage.services()]
        return all("No space left" in str(log) for log in logs)

    wait_until(play_until_both_are_refused)
    outage.play()
    assert all(each.lag_seconds > 0 for each in outage.ledgers())

    assert container.exec_run(["rm", f"{DISK}/ballast"]).exit_code == 0
    outage.assert_that_the_ledger_has_everything_once()
