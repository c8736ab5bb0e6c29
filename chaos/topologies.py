"""The arrangements of Redis that the harness and the failover tests run on."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from redis import ResponseError

from chaos.redis_node import HOST, Node, program_with_waitaof
from chaos.waiting import block_until

PRIMARY_NAME = "chaos"
# Each kind of client has a user, so that a server can be closed to one kind and stay open to the others.
SERVICES, PEERS, HARNESS = "services", "peers", "harness"

# Sentinel's own clocks, shortened so that a failover takes a few seconds.
SENTINEL_PERIODS_MS = {
    "ping-period": 400,
    "info-period": 600,
    "publish-period": 100,
    "ask-period": 100,
    "tilt-period": 500,
}
FAILOVER_TIMEOUT_MS = 3000
# Sentinels are patient until a failover is wanted, so that a busy machine does not cause one.
PATIENT_MS, ALERT_MS = 600_000, 800


class Single(ExitStack):
    """One primary with an append-only file. On exit it kills every process that it started."""

    def __init__(self, folder: Path, *, fsync: str = "always", program: Path | None = None) -> None:
        super().__init__()
        self._folder = folder
        self._program = program or program_with_waitaof()
        self._fsync = fsync
        self._password = secrets.token_hex(8)
        self.servers: list[Node] = []
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        self._add_server()

    def settings(self) -> dict[str, object]:
        """What a service needs to find it."""
        return {"redis_url": self._url(self.primary().address)}

    def primary(self) -> Node:
        return self.servers[0]

    def replicas(self) -> list[Node]:
        primary = self.primary()
        return [server for server in self.servers if server is not primary]

    def wait_until_whole(self) -> None:
        block_until(self._is_whole, "every Redis to be up and in step")

    def _is_whole(self) -> bool:
        return self.primary().info("persistence").get("loading") == 0

    def _url(self, address: str) -> str:
        return f"redis://{SERVICES}:{self._password}@{address}"

    def _add_server(self, *more_config: str) -> None:
        config = [
            'save ""',
            "appendonly yes",
            f"appendfsync {self._fsync}",
            "maxmemory-policy noeviction",
            "repl-diskless-sync-delay 0",
            "repl-backlog-size 32mb",
            "rdbcompression no",
            "user default off",
            *(f"user {user} on >{self._password} ~* &* +@all" for user in (SERVICES, PEERS, HARNESS)),
            f"masteruser {PEERS}",
            f"masterauth {self._password}",
            *more_config,
        ]
        self.servers.append(self._node(f"redis-{len(self.servers)}", config, HARNESS, self._password))

    def _node(self, name: str, config: Sequence[str], user: str | None, password: str) -> Node:
        node = Node(self._program, self._folder / name, config, user=user, password=password)
        self.callback(node.close)
        return node


class Sentinel(Single):
    """A primary, two replicas and three Sentinels, which have a password of their own."""

    def _start(self) -> None:
        self._sentinel_password = secrets.token_hex(8)
        self._add_server()
        first = self.servers[0]
        for _ in range(2):
            self._add_server(f"replicaof {HOST} {first.port}")
        config = [
            f"requirepass {self._sentinel_password}",
            f"sentinel monitor {PRIMARY_NAME} {HOST} {first.port} 2",
            f"sentinel auth-user {PRIMARY_NAME} {PEERS}",
            f"sentinel auth-pass {PRIMARY_NAME} {self._password}",
            f"sentinel down-after-milliseconds {PRIMARY_NAME} {PATIENT_MS}",
            f"sentinel failover-timeout {PRIMARY_NAME} {FAILOVER_TIMEOUT_MS}",
        ]
        self.sentinels = [
            self._node(f"sentinel-{n}", config, None, self._sentinel_password) for n in range(3)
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

    def cut_off(self, server: Node) -> None:
        """Replicas and Sentinels lose it, while it goes on answering the services."""
        server.ask("ACL", "SETUSER", PEERS, "off")
        server.ask("CLIENT", "KILL", "USER", PEERS)

    def reconnect(self, server: Node) -> None:
        server.ask("ACL", "SETUSER", PEERS, "on")
        # A Sentinel whose password was refused keeps the connection, and does not offer it again.
        server.ask("CLIENT", "KILL", "USER", "default")

    def wait_for_failover(self, lost: Node) -> None:
        """Lets the Sentinels notice that the primary has just gone, and elect another."""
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
        agreed = {"status": "ok", "address": primary.address, "slaves": 2, "sentinels": 3}
        following = {"master_port": primary.port, "master_link_status": "up"}
        links = primary.info("replication")
        return (
            all(agreed.items() <= view.items() for view in views)
            and all(links.get(f"slave{n}", {}).get("state") == "online" for n in range(2))
            and all(following.items() <= replica.info("replication").items() for replica in self.replicas())
            and not any(_is_rebuilding_its_file(replica) for replica in self.replicas())
        )


def _is_rebuilding_its_file(server: Node) -> bool:
    """After a full copy, a replica has nothing on disk until its append-only file is written again."""
    facts = server.info("persistence")
    return any(facts.get(name, 1) for name in ("aof_rewrite_in_progress", "aof_rewrite_scheduled"))


TOPOLOGIES: dict[str, type[Single]] = {"sentinel": Sentinel, "single": Single}
