"""Players' counters, of pity, limits and boxes. A roll moves them when it is closed; see pending.py."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from typing import Any

from haversack import limits
from haversack.calls import new_request_id
from haversack.errors import LimitExceeded, RequestIdReused
from haversack.v1.loot_pb2 import PityChange
from haversack_kit.server.auth import caller_name
from haversack_loot.storage import reviews
from haversack_loot.storage.keys import bucket_of
from haversack_loot.storage.library import Call, Library, too_late
from haversack_loot.storage.pending import Blocked, as_text
from haversack_loot.tables.counters import moves_for, under_new_names

RENAME_NOTE = "The tables renamed these counters."


class Pity:
    def __init__(self, library: Library, receipt_ms: int) -> None:
        self._library = library
        self._keys = library.keys
        self._receipt_ms = receipt_ms

    async def read(self, player: str) -> dict[str, int] | Blocked:
        keys = self._keys.pending_roll(player), self._keys.pity(player)
        return _counters_in(await self._library.call("get_pity", keys))

    async def read_as(
        self, player: str, used: Set[str], latest_renames: Callable[[], Awaitable[Mapping[str, str]]]
    ) -> dict[str, int] | Blocked:
        """Like `read`, but first moves to the names that a roll uses what is stored under their others.

        The renames are asked for after the counters, so they cover every name that was read.
        """
        stored = await self.read(player)
        if isinstance(stored, Blocked) or stored.keys() <= used:
            return stored
        renames = await latest_renames()
        if not (moves := moves_for(used, stored, renames)):
            return stored
        moved = await self._move(player, stored, moves)
        is_as_planned = moved == under_new_names(stored, moves)
        return moved if isinstance(moved, Blocked) or is_as_planned else Blocked()

    async def _move(
        self, player: str, stored: Mapping[str, int], renames: Mapping[str, str]
    ) -> dict[str, int] | Blocked:
        after = dict.fromkeys(stored, 0) | under_new_names(stored, renames)
        changes = {name: misses for name, misses in after.items() if misses != stored.get(name, 0)}
        before = {name: stored.get(name, 0) for name in changes}
        change = PityChange(
            player=player, request_id=f"rename:{new_request_id()}", after=changes, note=RENAME_NOTE
        )
        # It is never too late, however old the call that needs it: `expected` keeps it from running twice.
        return await self._change(change, asked=changes, expected=before, too_late_at_ms=None)

    async def read_each(self, players: Sequence[str]) -> list[dict[str, int] | None]:
        """Returns each player's counters, or None if `read` must look into it."""
        calls: list[Call] = [((self._keys.pending_roll(each), self._keys.pity(each)), {}) for each in players]
        return [
            counters_from(reply[1]) if isinstance(reply, list) and reply[0] == b"counters" else None
            for reply in await self._library.call_each("get_pity", calls)
        ]

    async def set(
        self,
        player: str,
        counters: Mapping[str, int],
        request_id: str,
        *,
        asked: Mapping[str, int],
        note: str,
    ) -> dict[str, int] | Blocked:
        """Sets some counters, once for each request id. Returns all of them.

        `asked` is what the request itself said, which a repeat must match.
        """
        change = PityChange(player=player, request_id=request_id, after=counters, note=note)
        too_late_at_ms = self._library.too_late_at_ms(self._receipt_ms)
        return await self._change(change, asked=asked, expected={}, too_late_at_ms=too_late_at_ms)

    async def _change(
        self,
        change: PityChange,
        *,
        asked: Mapping[str, int],
        expected: Mapping[str, int],
        too_late_at_ms: int | None,
    ) -> dict[str, int] | Blocked:
        """Makes a change in the caller's name, if the counters are as `expected`."""
        player, change.caller = change.player, caller_name.get()
        keys = [
            self._keys.pending_roll(player),
            self._keys.pity(player),
            self._keys.pity_receipt(player, change.request_id),
        ]
        bucket = bucket_of(player)
        keys += self._keys.index(player), self._keys.pity_reviews(bucket)
        keys += self._keys.outbox(bucket), self._keys.flags(bucket)
        reply = await self._library.call(
            "set_pity",
            keys,
            change=change.SerializeToString() if self._library.stay_ms else None,
            player=player,
            counters=as_text(change.after),
            expected=as_text(expected),
            fingerprint=hashlib.sha256(repr(sorted(asked.items())).encode()).digest(),
            receipt_ms=self._receipt_ms,
            too_late_at_ms=too_late_at_ms,
        )
        return _counters_in(reply)

    async def was_mortal(self, player: str) -> bool:
        """Whether the player had a lifetime at its last review."""
        return bool(await self._library.link.ask_durably("EXISTS", self._keys.mortal(player)))

    async def review_when_due(self, review: reviews.Review, every_seconds: float) -> None:
        """Calls `review` for each player whose pity is due for one, for as long as the service runs."""
        await reviews.run(self._library, self._keys.pity_reviews, review, every_seconds)

    async def end_review(
        self, player: str, *, is_gone: bool, expires_at_ms: int | None, least_ms: int, most_ms: int
    ) -> None:
        """Removes the player's pity or sets its next review, as lua/functions/review_pity.lua says."""
        keys = [self._keys.pity(player), self._keys.mortal(player), self._keys.log(player)]
        keys += self._keys.index(player), self._keys.pity_reviews(bucket_of(player))
        facts = {"is_gone": is_gone, "expires_at_ms": expires_at_ms}
        await self._library.call(
            "review_pity", keys, player=player, least_ms=least_ms, most_ms=most_ms, **facts
        )


def _counters_in(reply: list[Any]) -> dict[str, int] | Blocked:
    match reply:
        case [b"blocked", pending_roll_id]:
            return Blocked(pending_roll_id.decode())
        case [b"reused"]:
            raise RequestIdReused("the request id was used for another request")
        case [b"too_late"]:
            raise too_late()
        case [b"too_many"]:
            raise LimitExceeded(f"a player has at most {limits.PITY_COUNTERS:,} counters")
    return counters_from(reply[1])


def counters_from(pairs: list[bytes]) -> dict[str, int]:
    return {counter.decode(): int(misses) for counter, misses in zip(pairs[::2], pairs[1::2], strict=True)}
