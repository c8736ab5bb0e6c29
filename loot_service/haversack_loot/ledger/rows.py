"""The kinds and bodies of the ledger's rows. A roll's kind of row is its RollKind."""

from typing import NamedTuple, Self

import msgpack

from haversack.v1 import loot_pb2 as pb

ROLL_KINDS = (pb.ROLL_KIND_DROP, pb.ROLL_KIND_SPAWN, pb.ROLL_KIND_GRANT)
PITY = 100
COLUMNS = ("owner", "time_us", "roll_id", "status", "receiver", "origin")


class RollRow(NamedTuple):
    roll: pb.RollRecord
    stacks: int
    answer: bytes
    """The inventory's, if a once key may ask for it again."""
    is_counted: bool
    """Whether this row put the roll's draws in the daily totals."""

    def pack(self) -> bytes:
        return bytes(msgpack.packb([self.roll.SerializeToString(), *self[1:]]))

    @classmethod
    def unpack(cls, body: bytes) -> Self:
        roll, *rest = msgpack.unpackb(body)
        return cls(pb.RollRecord.FromString(roll), *rest)
