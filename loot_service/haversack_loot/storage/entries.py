"""What lua/outbox.lua appends for the ledger. Each entry starts with its owner's id."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

import msgpack

from haversack.v1 import loot_pb2 as pb


class Source(Enum):
    """How a roll came into the outbox. The ledger may already have one that was not closed just now."""

    CLOSED = b"closed"
    FOUND = b"found"
    """Redis had it when the ledger opened."""
    IMPORTED = b"imported"


class RollEntry(NamedTuple):
    owner: str
    roll: pb.RollRecord
    source: Source
    recorded_at_us: int
    stacks: int
    expires_at_ms: int
    """When it leaves the log's window, which bounds exports and the first answers of once keys."""
    answer: bytes
    answer_expires_at_ms: int
    pity_steps: Sequence[Mapping[str, int]]
    """The counters before each draw after the first, if they are known."""


class Erasure(NamedTuple):
    owner: str


def start_of(owner: str) -> bytes:
    return bytes(msgpack.packb(owner, use_bin_type=False))


def read_entry(content: bytes) -> RollEntry | pb.PityChange | Erasure:
    unpacker = msgpack.Unpacker(raw=True, max_buffer_size=len(content))
    unpacker.feed(content)
    name, what, *fields = unpacker
    owner = name.decode()
    if what == b"erasure":
        return Erasure(owner)
    return _pity_change(*fields) if what == b"pity" else _roll_entry(owner, what, *fields)


def _pity_change(body: bytes, time_ms: bytes, before: Any) -> pb.PityChange:
    change = pb.PityChange.FromString(body)
    change.time_ms = int(time_ms)
    change.before.update({counter.decode(): int(misses) for counter, misses in dict(before).items()})
    return change


def _roll_entry(
    owner: str, source: bytes, body: bytes, answer: bytes, steps: bytes, *numbers: bytes
) -> RollEntry:
    at_us, stacks, expires_at_ms, answer_expires_at_ms = map(int, numbers)
    roll = pb.RollRecord.FromString(body)
    roll.recorded_at_ms = at_us // 1000
    pity_steps = msgpack.unpackb(steps) if steps else ()
    return RollEntry(
        owner, roll, Source(source), at_us, stacks, expires_at_ms, answer, answer_expires_at_ms, pity_steps
    )
