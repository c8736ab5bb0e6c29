"""Every Redis key of the loot service.

An owner's keys lie in one of a fixed number of buckets, whose hash tag they share with the bucket's
pending rolls. Ids hold no braces, so the second pair marks off the owner's id without ambiguity.
"""

import zlib

BUCKETS = 64  # Part of the stored format: another number would look for each owner in another place.


class Keys:
    def __init__(self, namespace: str) -> None:
        self._prefix = f"{namespace}:loot"
        self.tables = f"{self._prefix}:tables"

    def pending(self, bucket: int) -> str:
        return f"{self._prefix}:{{{bucket}}}:pending"

    def pity(self, player: str) -> str:
        return self._of(player, "pity")

    def turn(self, player: str) -> str:
        """The id of the player's pending roll."""
        return self._of(player, "turn")

    def pity_receipt(self, player: str, request_id: str) -> str:
        return self._of(player, f"pity-receipt:{request_id}")

    def log(self, owner: str) -> str:
        return self._of(owner, "log")

    def roll(self, owner: str, roll_id: str) -> list[str]:
        """All that recording or marking a roll touches, in the order that lua/store.lua names them."""
        return [
            self._of(owner, f"roll:{roll_id}"),
            self._of(owner, f"answer:{roll_id}"),
            self.turn(owner),
            self.pity(owner),
            self.log(owner),
            self._of(owner, "expiries"),
            self.pending(_bucket(owner)),
        ]

    def receipt(self, receiver: str, request_id: str) -> str:
        return self._of(receiver, f"receipt:{request_id}")

    def once(self, receiver: str, kind: int, once_key: str) -> str:
        return self._of(receiver, f"once:{kind}:{once_key}")

    def spent(self, receiver: str, kind: int, once_key: str) -> str:
        """Outlasts `once`, and says only that the key has been used."""
        return self._of(receiver, f"spent:{kind}:{once_key}")

    def _of(self, owner: str, name: str) -> str:
        return f"{self._prefix}:{{{_bucket(owner)}}}:{{{owner}}}:{name}"


def _bucket(owner: str) -> int:
    return zlib.crc32(owner.encode()) % BUCKETS
