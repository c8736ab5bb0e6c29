"""Both services play on while a real PostgreSQL is down, slow or replaced by its standby.

tests/system/docker/test_full_disk.py fills its disk.
"""

from contextlib import closing

import psycopg
import pytest

from chaos.postgresql import LocalPostgresql
from haversack.v1.ledger_pb2 import LEDGER_STATE_READY, LEDGER_STATE_UNREACHABLE
from tests.helpers.waiting import wait_until
from tests.ledger.game import NEVER_TRIM
from tests.ledger.outage import Outage

pytestmark = pytest.mark.server


@pytest.fixture
def server():
    with closing(LocalPostgresql("fsync=off")) as started:
        yield started


def states(outage):
    """Each service's state, and whether entries wait in Redis."""
    return {(each.state, each.lag_seconds > 0) for each in outage.ledgers()}


def test_it_crashes_and_the_services_restart_before_it_does(deployment, server):
    outage = Outage(deployment, server.url())
    outage.play()
    server.stop()
    outage.play()
    outage.restart()
    outage.play()
    assert states(outage) == {(LEDGER_STATE_UNREACHABLE, True)}
    server.start()
    outage.assert_that_the_ledger_has_everything_once()


def test_its_writes_hang_while_it_still_answers_reads(deployment, server):
    outage = Outage(deployment, server.url())
    with psycopg.connect(server.url()) as holder:
        holder.execute("LOCK inventory_rows, loot_rows IN EXCLUSIVE MODE")
        outage.play()
        wait_until(
            lambda: len(server.execute("SELECT DISTINCT relation FROM pg_locks WHERE NOT granted")) == 2
        )
        outage.play()
        assert states(outage) == {(LEDGER_STATE_READY, True)}
    outage.assert_that_the_ledger_has_everything_once()


def test_a_standby_that_lacks_the_last_rows_takes_over_by_the_urls_second_host(deployment, server):
    with closing(LocalPostgresql("fsync=off", standby_of=server)) as standby:
        hosts = f"127.0.0.1:{server.port},127.0.0.1:{standby.port}"
        outage = Outage(deployment, f"postgresql://postgres@{hosts}/postgres")
        outage.restart(**NEVER_TRIM)
        standby.catch_up_with(server)
        standby.stop()
        outage.play()
        outage.assert_that_the_feeds_have_everything_once()

        server.stop()
        standby.start()
        outage.play()
        assert states(outage) == {(LEDGER_STATE_UNREACHABLE, True)}
        standby.execute("SELECT pg_promote()")

        wait_until(lambda: {each.state for each in outage.ledgers()} == {LEDGER_STATE_READY})
        outage.assert_that_the_feeds_have_everything_once()
        outage.restart()
        outage.assert_that_the_ledger_has_everything_once()


def test_retention_drops_a_whole_partition_and_spares_the_present_one(deployment, server):
    outage = Outage(deployment, server.url())
    partitions = "SELECT relname FROM pg_class WHERE relkind = 'r' AND relname LIKE 'inventory_rows_%'"
    present = server.execute(partitions)
    server.execute("CREATE TABLE inventory_rows_0 PARTITION OF inventory_rows FOR VALUES FROM (0) TO (1000)")
    outage.restart(history_seconds=3600)
    wait_until(lambda: server.execute(partitions) == present)
    outage.assert_that_the_ledger_has_everything_once()
