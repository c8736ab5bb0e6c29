"""What lua/outbox.lua appends for the ledger. Each entry starts with its owner's id."""

from enum import Enum
from typing import NamedTuple

import msgpack

from haversack.v1 import loot_pb2 as pb
from haversack_loot.storage.pity import counters_from


class Source(Enum):
    """How a roll came into the outbox."""

    CLOSED = b"closed"
    FOUND = b"found"
    """Redis had it when the ledger opened."""
    IMPORTED = b"imported"


class RollEntry(NamedTuple):
    owner: str
    source: Source
    roll: pb.RollRecord
    recorded_at_us: int
    stacks: int
    answer: bytes


class Erasure(NamedTuple):
    owner: str


def read_entry(content: bytes) -> RollEntry | pb.PityChange | Erasure:
    unpacker = msgpack.Unpacker(raw=True, max_buffer_size=len(content))
    unpacker.feed(content)
    name, what, *fields = unpacker
    if what == b"erasure":
        return Erasure(name.decode())
    if what == b"pity":
        return _pity_change(*fields)
    body, at_us, stacks, answer = fields
    roll = pb.RollRecord.FromString(body)
    roll.recorded_at_ms = int(at_us) // 1000
    return RollEntry(name.decode(), Source(what), roll, int(at_us), int(stacks), answer)


def _pity_change(body: bytes, time_ms: bytes, all_before: list[bytes]) -> pb.PityChange:
    change, before = pb.PityChange.FromString(body), counters_from(all_before)
    change.time_ms = int(time_ms)
    change.before.update({counter: before.get(counter, 0) for counter in change.after})
    return change
