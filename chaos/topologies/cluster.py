"""Redis Cluster, with slots that can be moved a step at a time."""

import itertools
import random
from dataclasses import dataclass

from chaos.redis_node import HOST, Node
from chaos.topologies.single import ALERT_MS, HARNESS, PATIENT_MS, Replicated, is_in_step
from chaos.waiting import block_until
from haversack_tools.local.ports import free_port

SHARDS = 3
SLOTS = 16384
MIGRATE_TIMEOUT_MS = 20_000
KEYS_AT_ONCE = 200
BYTES_UNREPLICATED = 2000


@dataclass
class SlotMove:
    """A slot on its way from one primary to another."""

    slot: int
    source: Node
    target: Node
    bystanders: list[Node]
    password: str

    def carry(self, most: int) -> bool:
        """Moves some of its keys. False if none was left."""
        if keys := self.source.ask("CLUSTER", "GETKEYSINSLOT", self.slot, most):
            self.carry_keys(*keys)
        return bool(keys)

    def carry_keys(self, *keys: str) -> None:
        where = HOST, self.target.port, "", 0, MIGRATE_TIMEOUT_MS, "AUTH2", HARNESS, self.password
        self.source.ask("MIGRATE", *where, "KEYS", *keys)

    def reopen(self) -> None:
        """After a failover at either end, as docs/deploy.md has it."""
        self.source.ask("CLUSTER", "SETSLOT", self.slot, "MIGRATING", _id_of(self.target))
        self.target.ask("CLUSTER", "SETSLOT", self.slot, "IMPORTING", _id_of(self.source))

    def complete(self) -> None:
        while self.carry(KEYS_AT_ONCE):
            pass
        for server in (self.target, self.source, *self.bystanders):
            server.ask("CLUSTER", "SETSLOT", self.slot, "NODE", _id_of(self.target))


class Cluster(Replicated):
    """Three primaries, each with a replica."""

    replicas_each = 1

    def _start(self) -> None:
        self._chance = random.Random(0)
        self._is_cut_off = False
        bus_ports = [self._add_node() for _ in range(SHARDS * (1 + self.replicas_each))]
        self._shards = [self.servers[first::SHARDS] for first in range(SHARDS)]
        for number, server in enumerate(self.servers):
            server.ask("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for number, (primary, *_) in enumerate(self._shards):
            primary.ask(
                "CLUSTER", "ADDSLOTSRANGE", number * SLOTS // SHARDS, (number + 1) * SLOTS // SHARDS - 1
            )
        for (host, _), (guest, bus_port) in itertools.combinations(
            zip(self.servers, bus_ports, strict=True), 2
        ):
            host.ask("CLUSTER", "MEET", HOST, guest.port, bus_port)
        block_until(lambda: all(map(self._knows_everyone, self.servers)), "the cluster's nodes to meet")
        for primary, *replicas in self._shards:
            for replica in replicas:
                replica.ask("CLUSTER", "REPLICATE", _id_of(primary))
        self.wait_until_whole()

    def _add_node(self) -> int:
        """Returns the port of its cluster bus."""
        bus_port = free_port()
        self._add_server(
            "cluster-enabled yes",
            f"cluster-port {bus_port}",
            f"cluster-node-timeout {PATIENT_MS}",
            "cluster-replica-validity-factor 0",
            "cluster-allow-replica-migration no",
            "cluster-require-full-coverage no",
        )
        return bus_port

    def add_empty_primary(self) -> Node:
        bus_port = self._add_node()
        *others, new = self.servers
        for server in others:
            server.ask("CLUSTER", "MEET", HOST, new.port, bus_port)
        block_until(lambda: all(map(self._knows_everyone, self.servers)), "the new node to be known")
        return new

    def _knows_everyone(self, server: Node) -> bool:
        nodes = server.ask("CLUSTER", "NODES")
        return len(nodes.splitlines()) == len(self.servers) and "handshake" not in nodes

    def settings(self) -> dict[str, object]:
        return {
            "redis_url": self._url(self.servers[0].address),
            "redis_cluster_nodes": ",".join(server.address for server in self.servers[:2]),
        }

    def primaries(self) -> list[Node]:
        return [server for server in self.servers if server.info("replication").get("role") == "master"]

    def primary(self) -> Node:
        """Any of them."""
        return self._chance.choice(self.primaries())

    def primary_of(self, key: str) -> Node:
        return self.holder_of(self.slot_of(key))

    def replica_of(self, primary: Node) -> Node:
        (replica,) = (
            each for shard in self._shards if primary in shard for each in shard if each is not primary
        )
        return replica

    def slot_of(self, key: str) -> int:
        return int(self.servers[0].ask("CLUSTER", "KEYSLOT", key))

    def holder_of(self, slot: int) -> Node:
        port = next(port for first, last, port in _spans(self.servers[0]) if first <= slot <= last)
        return next(server for server in self.servers if server.port == port)

    def key_on(self, server: Node, name: str) -> str:
        keys = (f"{name}-{number}" for number in itertools.count())
        return next(key for key in keys if self.primary_of(key) is server)

    def busy_slot(self) -> int:
        """The slot of a random key, so most likely one that has many."""
        return self.slot_of(self.primary().ask("RANDOMKEY") or "")

    def begin_move(self, slot: int, to: Node | None = None) -> SlotMove:
        self.wait_until_whole()
        source = self.holder_of(slot)
        others = [each for each in self.primaries() if each is not source]
        target = to or self._chance.choice(others)
        bystanders = [each for each in others if each is not target]
        target.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", _id_of(source))
        source.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", _id_of(target))
        return SlotMove(slot, source, target, bystanders, self.password)

    def cut_off(self, server: Node) -> None:
        super().cut_off(server)
        self._is_cut_off = True

    def wait_for_failover(self, lost: Node) -> None:
        others = [server for server in self.servers if server is not lost]
        heir = self.replica_of(lost)

        def is_replaced() -> bool:
            return all(heir.port in (port for _, _, port in _spans(server)) for server in others)

        def has_taken_over() -> bool:
            if heir.info("replication").get("role") == "master":
                return True
            heir.ask("CLUSTER", "FAILOVER", "TAKEOVER")
            return False

        if self._is_cut_off:  # The cluster's bus has no users, so its peers would never miss it.
            self._is_cut_off = False
            block_until(lambda: _offset(lost) > _offset(heir) + BYTES_UNREPLICATED, "writes to go astray")
            block_until(has_taken_over, "a replica to take over")
            block_until(is_replaced, "the cluster to name a new primary")
            return
        _set_node_timeout(others, ALERT_MS)
        try:
            block_until(is_replaced, "the cluster to elect a new primary")
        finally:
            _set_node_timeout(others, PATIENT_MS)

    def wait_until_swept(self) -> None:
        def is_swept() -> bool:
            return not any(
                server.client.ttl(key) == -1
                for server in self.primaries()
                for key in server.client.scan_iter("*}:exchange*", count=10_000)
            )

        block_until(is_swept, "every lock to be gone, and every verdict to have an expiry")

    def _is_whole(self) -> bool:
        primaries = self.primaries()
        for shard in self._shards:
            leaders = [server for server in shard if server in primaries]
            if len(leaders) != 1 or not is_in_step(
                leaders[0], [each for each in shard if each not in leaders]
            ):
                return False
        if any(server.info("persistence").get("loading", 1) for server in self.servers):
            return False
        agreed = _spans(primaries[0])
        return all(
            "cluster_state:ok" in server.ask("CLUSTER", "INFO")
            and "fail" not in server.ask("CLUSTER", "NODES").replace("nofailover", "")
            and _spans(server) == agreed
            for server in self.servers
        )


class PrimariesOnly(Cluster):
    replicas_each = 0


def _id_of(server: Node) -> str:
    return str(server.ask("CLUSTER", "MYID"))


def _spans(server: Node) -> list[tuple[int, int, int]]:
    """The first slot, the last slot and their primary's port, as this server knows them."""
    return sorted((first, last, primary[1]) for first, last, primary, *_ in server.ask("CLUSTER", "SLOTS"))


def _offset(server: Node) -> int:
    return int(server.info("replication")["master_repl_offset"])


def _set_node_timeout(servers: list[Node], milliseconds: int) -> None:
    for server in servers:
        server.ask("CONFIG", "SET", "cluster-node-timeout", milliseconds)
