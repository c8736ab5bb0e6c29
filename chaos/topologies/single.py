"""One Redis, and what every arrangement of several builds on."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

from chaos.redis_node import Node, Tls, program_with_waitaof
from chaos.waiting import block_until

# Each kind of client has a user, so that a server can be closed to one kind and stay open to the others.
SERVICES, PEERS, HARNESS = "services", "peers", "harness"
# Failure detection is patient until a failover is wanted, so that a busy machine does not cause one.
PATIENT_MS, ALERT_MS = 600_000, 800


class Single(ExitStack):
    """One primary with an append-only file. On exit it kills every process that it started."""

    def __init__(
        self,
        folder: Path,
        *,
        fsync: str = "always",
        program: Path | None = None,
        password: str = "",
        tls: Tls | None = None,
    ) -> None:
        super().__init__()
        self._folder = folder
        self._program = program or program_with_waitaof()
        self._fsync = fsync
        self._tls = tls
        self.password = password or secrets.token_hex(8)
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

    def primaries(self) -> list[Node]:
        return [self.primary()]

    def primary_of(self, key: str) -> Node:
        return self.primary()

    def replicas(self) -> list[Node]:
        primaries = self.primaries()
        return [server for server in self.servers if server not in primaries]

    def key_on(self, server: Node, name: str) -> str:
        """A key that this primary may write."""
        return name

    def wait_until_whole(self) -> None:
        block_until(self._is_whole, "every Redis to be up and in step")

    def _is_whole(self) -> bool:
        return self.primary().info("persistence").get("loading") == 0

    def _url(self, address: str) -> str:
        where = f"{SERVICES}:{self.password}@{address}"
        return (
            f"rediss://{where}?{urlencode(self._tls.client_options())}" if self._tls else f"redis://{where}"
        )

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
            *(f"user {user} on >{self.password} ~* &* +@all" for user in (SERVICES, PEERS, HARNESS)),
            f"masteruser {PEERS}",
            f"masterauth {self.password}",
            *more_config,
        ]
        self.servers.append(self._node(f"redis-{len(self.servers)}", config, HARNESS, self.password))

    def _node(self, name: str, config: Sequence[str], user: str | None, password: str) -> Node:
        node = Node(self._program, self._folder / name, config, user=user, password=password, tls=self._tls)
        self.callback(node.close)
        return node


class Replicated(Single):
    def wait_for_failover(self, lost: Node) -> None:
        """Lets the others notice that this primary has just gone, and elect another."""
        raise NotImplementedError

    def cut_off(self, server: Node) -> None:
        """Its peers lose it, while it goes on answering the services."""
        server.ask("ACL", "SETUSER", PEERS, "off")
        server.ask("CLIENT", "KILL", "USER", PEERS)

    def reconnect(self, server: Node) -> None:
        server.ask("ACL", "SETUSER", PEERS, "on")


def is_in_step(primary: Node, replicas: Sequence[Node]) -> bool:
    links = primary.info("replication")
    following = {"master_port": primary.port, "master_link_status": "up"}
    return (
        all(links.get(f"slave{n}", {}).get("state") == "online" for n in range(len(replicas)))
        and all(following.items() <= replica.info("replication").items() for replica in replicas)
        and not any(_is_rebuilding_its_file(replica) for replica in replicas)
    )


def _is_rebuilding_its_file(server: Node) -> bool:
    """After a full copy, a replica has nothing on disk until its append-only file is written again."""
    facts = server.info("persistence")
    return any(facts.get(name, 1) for name in ("aof_rewrite_in_progress", "aof_rewrite_scheduled"))
