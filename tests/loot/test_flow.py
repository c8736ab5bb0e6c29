"""What a roll costs Redis, and how many one caller may have under way."""

import threading
from concurrent.futures import ThreadPoolExecutor

from haversack import Loot, drop_request, errors
from tests.helpers.proxy import Proxy
from tests.helpers.redis_proxies import RedisProxies
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE


def test_a_player_with_pity_is_rolled_for_once_and_one_without_reads_none(game, ada):
    game.loot.set_pity(ada, {"ring": 2})
    with RedisProxies(game.deployment) as proxies:
        service, loot = game.replica(**proxies.settings)
        loot.grant(ada, table="empty")  # Loads the library.
        sent = []
        proxies.edit_request = lambda chunk: sent.append(chunk) or chunk
        assert loot.grant(ada, table="wish").roll.pity_before == {"ring": 2}
        loot.grant(ada, table="hoard")
        service.stop()
    assert [b"".join(sent).count(name) for name in (b"_get_pity\r\n", b"_record\r\n")] == [1, 2]


def test_one_connections_rolls_leave_room_for_anothers(game, zone):
    may_deliver = threading.Event()
    with Proxy(game.inventory_service.address) as proxy, ThreadPoolExecutor() as pool:
        service, loot = game.replica(
            inventory_address=proxy.address, inventory_timeout_seconds=60, max_load=20
        )
        loot.drop(zone, HERE, table="hoard")
        proxy.edit_request = lambda chunk: may_deliver.wait(60) and chunk
        with Loot(service.address, retry=False, timeout=60) as greedy:
            batch = pool.submit(
                greedy.batch_drop, [drop_request(zone, HERE, table="empty") for _ in range(30)]
            )
            wait_until(lambda: len(list(game.loot.list_rolls(zone))) > 15)
            with Proxy(service.address) as own, Loot(own.address, retry=False, timeout=60) as other:
                bystander = pool.submit(other.drop, zone, HERE, table="empty", note="mine")
                wait_until(
                    lambda: bystander.done() or "mine" in [roll.note for roll in game.loot.list_rolls(zone)]
                )
                may_deliver.set()
                assert bystander.result().rolls
            assert sum(isinstance(each, errors.Overloaded) for each in batch.result()) == 15
        service.stop()
