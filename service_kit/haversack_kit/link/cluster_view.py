"""A Redis Cluster as one of its nodes describes it."""

import re
from typing import Any, NamedTuple

from haversack_kit.link.wire import Replicas
from haversack_kit.settings import Address

# "fail" takes a majority of the primaries. One node's own suspicion is "fail?", which must not count.
_UNREACHABLE = {"fail", "noaddr", "handshake"}


class View(NamedTuple):
    epoch: int
    spans: list[tuple[int, int, Address]]
    """First slot, last slot and their primary."""
    nodes: set[Address]
    primaries: set[Address]
    """Those of the spans, and those that hold no slot yet and may be receiving their first."""


def read_view(
    own_host: str, facts: bytes, slots: list[Any], nodes: bytes
) -> tuple[View, dict[Address, Replicas]]:
    """The view and each primary's replicas, from the replies to CLUSTER INFO, SLOTS and NODES.

    SLOTS has the addresses that clients should use, but leaves out idle primaries and failed replicas.
    """
    addresses: dict[str, Address] = {
        node[2].decode(): (node[0].decode() if node[0] else own_host, node[1])
        for span in slots
        for node in span[2:]
    }
    hosts_in_use = {host for host, _ in addresses.values()}
    lines = [line.split() for line in nodes.decode().splitlines()]
    announced = {line[0]: _announced(line[1]) for line in lines}
    uses_names = any(name in hosts_in_use for _, name, _ in announced.values())

    spans = sorted((first, last, addresses[primary[2].decode()]) for first, last, primary, *_ in slots)
    primaries = {address for _, _, address in spans}
    for node_id, _, flags, *_ in lines:
        ip, name, port = announced[node_id]
        addresses.setdefault(node_id, ((uses_names and name) or ip or own_host, port))
        if "master" in flags and _UNREACHABLE.isdisjoint(flags.split(",")):
            primaries.add(addresses[node_id])

    replicas: dict[Address, Replicas] = {}
    for node_id, _, flags, primary_id, *_ in lines:
        if primary_id in addresses:
            ip, _, port = announced[node_id]
            is_up = _UNREACHABLE.isdisjoint(flags.split(","))
            replicas.setdefault(addresses[primary_id], {})[f"{ip or own_host}:{port}"] = is_up

    epoch = re.search(rb"cluster_current_epoch:(\d+)", facts)
    serving = {addresses[node[2].decode()] for span in slots for node in span[2:]}
    return View(int(epoch[1]) if epoch else 0, spans, serving | primaries, primaries), replicas


def _announced(field: str) -> tuple[str, str, int]:
    """The IP address, host name and port in `ip:port@bus_port,name,...`."""
    address, name, *_ = (*field.split(","), "")
    ip, _, port = address.partition("@")[0].rpartition(":")
    return ip, name, int(port)
