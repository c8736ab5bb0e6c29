"""With no setting but where Redis is, an acknowledged write survives a failover."""

from contextlib import ExitStack

import pytest

from chaos.topologies import Cluster, Sentinel
from chaos.topologies.sentinel import PRIMARY_NAME
from chaos.topologies.single import ALERT_MS
from haversack import Inventory, errors, ops, transaction
from haversack_kit.link.sentinel import SentinelPrimary
from haversack_kit.probe import check_health
from haversack_kit.settings import ServiceSettings
from haversack_tools.local.service import LocalService, ledger_in
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

pytestmark = pytest.mark.server


class Game:
    def __init__(self, redis, folder):
        settings = redis.settings() | {"redis_timeout_seconds": 2, "ledger_url": ledger_in(folder)}
        self.service = LocalService("inventory", folder / "inventory.log", settings)
        redis.callback(self.service.process.kill)
        self.inventory = redis.enter_context(Inventory(self.service.address, timeout=90))
        self.hasty = redis.enter_context(Inventory(self.service.address, timeout=90, retry=False))
        self.inventory.publish_catalog(CATALOG)

    def player(self, name, gold):
        self.inventory.create(name, "player")
        self.inventory.apply(name, ops.add("gold", gold))
        return name

    def gold(self, *owners):
        return [sum(item.count for item in self.inventory.get(owner).items) for owner in owners]

    def wait_for_health_to_name(self, *replicas):
        wait_until(lambda: all(each.address in check_health(self.service.address).cause for each in replicas))


def test_on_sentinel_nothing_is_acknowledged_that_a_listed_replica_lacks(tmp_path):
    with Sentinel(tmp_path) as redis:
        game, old = Game(redis, tmp_path), redis.primary()
        ada = game.player("ada", 1)
        purchases = [transaction(ada, ops.add("gold")) for _ in range(50)]

        redis.cut_off(old)
        game.wait_for_health_to_name(*redis.replicas())
        assert {type(answer) for answer in game.hasty.batch_apply(purchases)} == {errors.Unavailable}
        redis.order_failover()
        old.process.kill()
        for sentinel in redis.sentinels:  # The old primary is a replica now, and is waited for until then.
            sentinel.ask("SENTINEL", "SET", PRIMARY_NAME, "down-after-milliseconds", 5 * ALERT_MS)

        assert not any(isinstance(answer, Exception) for answer in game.inventory.batch_apply(purchases))
        assert game.gold(ada) == [51]


def test_on_sentinel_a_replica_that_is_marked_down_is_not_waited_for_unless_it_is_the_last(tmp_path):
    with Sentinel(tmp_path) as redis:
        game, (first, second) = Game(redis, tmp_path), redis.replicas()
        ada = game.player("ada", 1)
        first.process.kill()
        game.wait_for_health_to_name(first)
        with pytest.raises(errors.Unavailable):
            game.hasty.apply(ada, ops.add("gold"))

        for sentinel in redis.sentinels:
            sentinel.ask("SENTINEL", "SET", PRIMARY_NAME, "down-after-milliseconds", 5 * ALERT_MS)
        assert game.inventory.apply(ada, ops.add("gold")).revision

        second.process.kill()
        game.wait_for_health_to_name(first, second)
        with pytest.raises(errors.Unavailable):
            game.hasty.apply(ada, ops.add("gold"))


@pytest.mark.cluster
def test_on_a_cluster_a_gift_is_not_doubled_by_a_dropped_link_and_a_failover(tmp_path):
    with Cluster(tmp_path) as redis:
        game = Game(redis, tmp_path)
        old, other = redis.primaries()[:2]
        ada, bo = game.player(redis.key_on(old, "ada"), 1000), game.player(redis.key_on(other, "bo"), 1)
        gift = transaction(ada, ops.exchange(give=ops.of("gold", 1000), authority="agreed"), counterparty=bo)

        old.ask("ACL", "SETUSER", "peers", "off")
        old.ask("CLIENT", "KILL", "USER", "peers")
        game.wait_for_health_to_name(redis.replica_of(old))
        assert check_health(game.service.address).status == "SERVING"
        with pytest.raises(errors.Unavailable):
            game.hasty.submit(gift)
        old.process.kill()
        redis.wait_for_failover(old)

        assert game.gold(ada, bo) == [1000, 1]
        game.inventory.submit(gift)
        assert game.gold(ada, bo) == [0, 1001]


async def test_sentinels_may_have_a_user_of_their_own(game):
    for sentinel in game.redis.sentinels:
        sentinel.ask("ACL", "SETUSER", "asker", "on", ">its-secret", "+sentinel|master", "+sentinel|replicas")
        sentinel.ask("ACL", "SETUSER", "asker", "+sentinel|get-master-addr-by-name")
    login = {"redis_sentinel_user": "asker", "redis_sentinel_password": "its-secret"}
    primary = SentinelPrimary(ServiceSettings(**game.redis.settings() | login))
    assert game.redis.primary().port in [(await primary.ask_sentinels() or "  ")[1] for _ in range(5)]
    assert primary.replicas == {replica.address: True for replica in game.redis.replicas()}
    primary.close()


async def test_only_a_majority_of_sentinels_marks_a_replica_down(tmp_path):
    with Sentinel(tmp_path) as redis, ExitStack() as cleanup:
        lost, near = redis.replicas()
        minority, *majority = redis.sentinels
        running, starting = (SentinelPrimary(ServiceSettings(**redis.settings())) for _ in range(2))
        cleanup.callback(running.close)
        cleanup.callback(starting.close)
        await running.ask_sentinels()

        for each in (*majority, lost):  # As the smaller side of a partition sees them.
            each.process.kill()
        minority.ask("SENTINEL", "SET", PRIMARY_NAME, "down-after-milliseconds", 5 * ALERT_MS)
        wait_until(lambda: "s_down" in str(minority.ask("SENTINEL", "REPLICAS", PRIMARY_NAME)))

        for service in (running, starting):
            assert await service.ask_sentinels()
            assert service.replicas == {lost.address: True, near.address: True}
