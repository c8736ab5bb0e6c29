"""A primary under Sentinel."""

import secrets
from contextlib import suppress

from redis import ResponseError

from chaos.redis_node import HOST, Node
from chaos.topologies.single import ALERT_MS, PATIENT_MS, PEERS, Replicated, is_in_step
from chaos.waiting import block_until

PRIMARY_NAME = "chaos"
REPLICAS, SENTINELS = 2, 3

# Sentinel's own clocks, shortened so that a failover takes a few seconds.
SENTINEL_PERIODS_MS = {
    "ping-period": 400,
    "info-period": 600,
    "publish-period": 100,
    "ask-period": 100,
    "tilt-period": 500,
}
FAILOVER_TIMEOUT_MS = 3000


class Sentinel(Replicated):
    """A primary, two replicas and three Sentinels, which have a password of their own."""

    def _start(self) -> None:
        self._sentinel_password = secrets.token_hex(8)
        self._add_server()
        first = self.servers[0]
        for _ in range(REPLICAS):
            self._add_server(f"replicaof {HOST} {first.port}")
        config = [
            f"requirepass {self._sentinel_password}",
            f"sentinel monitor {PRIMARY_NAME} {HOST} {first.port} 2",
            f"sentinel auth-user {PRIMARY_NAME} {PEERS}",
            f"sentinel auth-pass {PRIMARY_NAME} {self.password}",
            f"sentinel down-after-milliseconds {PRIMARY_NAME} {PATIENT_MS}",
            f"sentinel failover-timeout {PRIMARY_NAME} {FAILOVER_TIMEOUT_MS}",
        ]
        self.sentinels = [
            self._node(f"sentinel-{n}", config, None, self._sentinel_password) for n in range(SENTINELS)
        ]
        for sentinel in self.sentinels:
            sentinel.ask(
                "SENTINEL", "DEBUG", *(part for pair in SENTINEL_PERIODS_MS.items() for part in pair)
            )
        self.wait_until_whole()

    def settings(self) -> dict[str, object]:
        return {
            # A service that used the URL's address would find a Sentinel there, and fail.
            "redis_url": self._url(self.sentinels[0].address),
            "redis_sentinels": ",".join(sentinel.address for sentinel in self.sentinels),
            "redis_primary_name": PRIMARY_NAME,
            "redis_sentinel_password": self._sentinel_password,
        }

    def primary(self) -> Node:
        _, port = self.sentinels[0].ask("SENTINEL", "GET-MASTER-ADDR-BY-NAME", PRIMARY_NAME)
        return next(server for server in self.servers if server.port == int(port))

    def reconnect(self, server: Node) -> None:
        super().reconnect(server)
        # A Sentinel whose password was refused keeps the connection, and does not offer it again.
        server.ask("CLIENT", "KILL", "USER", "default")

    def wait_for_failover(self, lost: Node) -> None:
        self._set_down_after(ALERT_MS)
        try:
            self._wait_for_successor(lost)
        finally:
            self._set_down_after(PATIENT_MS)

    def order_failover(self) -> None:
        """For a primary that has been away too long for the Sentinels to trust its replicas."""
        lost = self.primary()

        def is_promoted() -> bool:
            facts = self.sentinels[0].ask("SENTINEL", "MASTER", PRIMARY_NAME)
            if self.primary() is not lost:
                return True
            if "failover-state" not in facts:
                with suppress(ResponseError):  # Its news of the replicas may be too old just now.
                    self.sentinels[0].ask("SENTINEL", "FAILOVER", PRIMARY_NAME)
            return False

        block_until(is_promoted, "an ordered failover")
        self._wait_for_successor(lost)

    def _wait_for_successor(self, lost: Node) -> None:
        def is_replaced() -> bool:
            named = self._named_primaries()
            return len(named) == 1 and lost.address not in named

        block_until(is_replaced, "the Sentinels to name a new primary")

    def _set_down_after(self, milliseconds: int) -> None:
        for sentinel in self.sentinels:
            sentinel.ask("SENTINEL", "SET", PRIMARY_NAME, "down-after-milliseconds", milliseconds)

    def _named_primaries(self) -> set[str]:
        return {sentinel.info("sentinel")["master0"]["address"] for sentinel in self.sentinels}

    def _is_whole(self) -> bool:
        primary = self.primary()
        views = [sentinel.info("sentinel")["master0"] for sentinel in self.sentinels]
        agreed = {"status": "ok", "address": primary.address, "slaves": REPLICAS, "sentinels": SENTINELS}
        return all(agreed.items() <= view.items() for view in views) and is_in_step(primary, self.replicas())
