"""Every Redis key of the loot service.

An owner's keys lie in one of a fixed number of buckets, whose hash tag they share with the bucket's
pending rolls. Ids hold no braces, so the second pair sets off the owner's id without ambiguity.
"""

import hashlib
import re
import zlib
from functools import lru_cache

from haversack.v1.loot_pb2 import RollKind
from haversack_kit.ledger import Layout

BUCKETS = 64  # Part of the stored format: another number would look for each owner in another place.
OWNERS_REMEMBERED = 4096  # One roll asks for its owners' keys many times.


class Keys:
    def __init__(self, namespace: str) -> None:
        self._prefix = f"{namespace}:loot"
        self.tables = f"{self._prefix}:tables"
        self.of_any_owner = f"{self._prefix}:{{*}}:{{*"
        """A pattern for SCAN."""
        self._placed = lru_cache(OWNERS_REMEMBERED)(self._place)
        self.ledger_layout = Layout(
            pact=f"{self._prefix}:ledger",
            flag_sets=[self.flags(bucket) for bucket in range(BUCKETS)],
            flag_set_of=lambda name: self.flags(int(name)),
            stream_of=lambda name: self.outbox(int(name)),
        )

    def outbox(self, bucket: int) -> str:
        """What waits for the ledger. Its name there is the bucket's number."""
        return f"{self._prefix}:{{{bucket}}}:outbox"

    def flags(self, bucket: int) -> str:
        return f"{self._prefix}:{{{bucket}}}:flags"

    def pending(self, bucket: int) -> str:
        return f"{self._prefix}:{{{bucket}}}:pending"

    def doubts(self, bucket: int) -> str:
        return f"{self._prefix}:{{{bucket}}}:doubts"

    def pity_reviews(self, bucket: int) -> str:
        """The players that have pity, by when to ask after their lives."""
        return f"{self._prefix}:{{{bucket}}}:pity-reviews"

    def unmigrated(self, bucket: int) -> str:
        """The receivers that have `spent` keys, by when to move those."""
        return f"{self._prefix}:{{{bucket}}}:reviews"

    def index(self, owner: str) -> str:
        """Names the owner's receipts, so that export and erasure need no SCAN. It outlasts recent rolls."""
        return self._of(owner, "index")

    def indexed(self, owner: str, name: str) -> str:
        return self._of(owner, name)

    def pity(self, player: str) -> str:
        return self._of(player, "pity")

    def mortal(self, player: str) -> str:
        """Says that the player had a lifetime at its last review, so that its pity goes with it."""
        return self._of(player, "mortal")

    def pending_roll(self, player: str) -> str:
        """The id of the player's pending roll."""
        return self._of(player, "turn")

    def pity_receipt(self, player: str, request_id: str) -> str:
        return self._of(player, f"pity-receipt:{request_id}")

    def import_receipt(self, player: str, request_id: str) -> str:
        return self._of(player, f"import-receipt:{request_id}")

    def erasure_receipt(self, player: str, request_id: str) -> str:
        """Its name is a hash, so that the erased id is nowhere left."""
        digest = hashlib.sha256(f"{player}{{}}{request_id}".encode()).hexdigest()
        return f"{self._prefix}:{{{bucket_of(player)}}}:erased:{digest}"

    def tombstone(self, player: str) -> str:
        """Says that the ledger may still have rows of a player that has been erased."""
        return self.erasure_receipt(player, "")

    def closing(self, owner: str, roll_id: str) -> list[str]:
        """A roll's keys, and those that lua/closing.lua names."""
        bucket = bucket_of(owner)
        of_bucket = self.pity_reviews(bucket), self.outbox(bucket), self.flags(bucket)
        return [*self.roll(owner, roll_id), self.index(owner), *of_bucket]

    def log(self, owner: str) -> str:
        return self._of(owner, "log")

    def roll(self, owner: str, roll_id: str) -> list[str]:
        """All that recording a roll touches, in the order that lua/store.lua names them."""
        start, shared = self._placed(owner)
        return [f"{start}roll:{roll_id}", f"{start}answer:{roll_id}", *shared]

    def record_and_answer(self, owner: str, roll_id: str) -> list[str]:
        return self.roll(owner, roll_id)[:2]

    def shared_by_rolls(self, owner: str) -> list[str]:
        return list(self._placed(owner)[1])

    def receipt(self, receiver: str, request_id: str) -> str:
        return self._of(receiver, f"receipt:{request_id}")

    def once(self, receiver: str, kind: int, once_key: str) -> str:
        """The receipt of the first request with this once key."""
        return self._of(receiver, f"once:{kind}:{once_key}")

    def spent(self, receiver: str, kind: int, once_key: str) -> str:
        """A lasting once key of format 1; see migrations.py."""
        return self._of(receiver, f"spent:{kind}:{once_key}")

    def _of(self, owner: str, name: str) -> str:
        return self._placed(owner)[0] + name

    def _place(self, owner: str) -> tuple[str, tuple[str, ...]]:
        """How the owner's keys start, and those that its rolls share."""
        bucket = bucket_of(owner)
        start = f"{self._prefix}:{{{bucket}}}:{{{owner}}}:"
        own = f"{start}turn", f"{start}pity", f"{start}log", f"{start}expiries"
        return start, (*own, self.pending(bucket), self.doubts(bucket))


def owner_of(key: bytes) -> str | None:
    """Returns the owner of a pity, log or index key. Whoever has anything stored has one of those."""
    found = re.search(r":\{([^{}]+)\}:(pity|log|index)$", key.decode())
    return found[1] if found else None


def once_key_named(name: str) -> tuple[RollKind.ValueType, str] | None:
    """The roll kind and once key behind an entry of an index. None for any other entry."""
    found = re.fullmatch(r"(?:once|spent):([0-9]+):(.+)", name)
    return (RollKind.ValueType(int(found[1])), found[2]) if found else None


def bucket_of(owner: str) -> int:
    return zlib.crc32(owner.encode()) % BUCKETS
