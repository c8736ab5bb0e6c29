"""Export, import and erasure of all that is stored under one id, a bounded batch at a time."""

import asyncio
import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgpack

from haversack.aio.inventory import AsyncInventory
from haversack.errors import InvalidRequest, OwnerExists, RequestIdReused
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Transaction
from haversack_loot.admin import export_format
from haversack_loot.admin.export_format import (
    ExportedDelivery,
    ExportedOnceKey,
    ExportedRoll,
    ExportedTicket,
    Part,
)
from haversack_loot.lives import UNKNOWN
from haversack_loot.storage.keys import Keys, bucket_of, once_key_named
from haversack_loot.storage.library import FORMAT, Storage, require_known_format, too_late
from haversack_loot.storage.log import PAGE_TOKEN, Delivery, counters_from, stored_from
from haversack_loot.storage.receipts import Ticket, format_of

BATCH = 200

# The last log entry read and the index's SCAN cursor. Either is empty once it has reached its end.
_TOKEN = re.compile(rf"(?P<entry>{PAGE_TOKEN.pattern})?/(?P<cursor>[0-9]{{1,19}})?")


class Batch(NamedTuple):
    entries: Sequence[str] = ()
    """Of the roll log."""
    names: Sequence[str] = ()
    """Of the index."""


class Page(NamedTuple):
    pity: dict[str, int]
    records: list[ExportedRoll | ExportedOnceKey]
    next_token: str


class Archive:
    def __init__(
        self, storage: Storage, inventory: AsyncInventory, receipt_ms: int, *, review_ms: int
    ) -> None:
        self._inventory = inventory
        self._storage = storage
        self._link = storage.link
        self._keys = storage.keys
        self._lua = storage.lua
        self._receipt_ms = receipt_ms
        self._review_ms = review_ms

    async def export(self, player: str, token: str) -> tuple[list[str], str]:
        """Some parts, and the token for the next ones."""
        page = await self._read(player, token)
        pity = {} if token else page.pity
        # A first part may be empty only if others follow, which need one to continue.
        if not (pity or page.records or (page.next_token and not token)):
            return [], page.next_token
        mortal = bool(pity) and await self._is_mortal(player)
        return await asyncio.to_thread(list, _parts(player, pity, mortal, page, bool(token))), page.next_token

    async def import_part(self, text: str, request_id: str, *, overwrite: bool) -> bool:
        """True means that it replaced what the player had."""
        part = await asyncio.to_thread(export_format.read_part, text)
        replaces = overwrite and not part.continues
        if replaces:
            await self._refuse_newer_format(part.player)
        fingerprint = hashlib.sha256(f"{overwrite}{text}".encode()).hexdigest()
        while True:
            call = _Call(self._keys, part.player)
            receipt_key = call.declare(self._keys.import_receipt(part.player, request_id))
            request = {
                "receipt": {
                    "key": receipt_key,
                    "fingerprint": fingerprint,
                    "lifetime": str(self._receipt_ms),
                    "too_late_at_ms": self._storage.too_late_at_ms(self._receipt_ms),
                },
                "overwrite": overwrite,
                "old": call.batch(await self._oldest(part.player) if replaces else Batch()),
                "part": call.part(part) | {"review_ms": self._review_ms},
            }
            match await self._run("import", call, request):
                case b"exists":
                    raise OwnerExists(f"the loot service already has data of {part.player!r}")
                case b"reused":
                    raise RequestIdReused("the request id was used for another request")
                case b"too_late":
                    raise too_late()
                case b"added" | b"replaced" as outcome:
                    return bool(outcome == b"replaced")

    async def erase(self, player: str) -> bool:
        """False means that there was nothing."""
        await self._refuse_newer_format(player)
        while True:
            call = _Call(self._keys, player)
            outcome = await self._run("erase", call, call.batch(await self._oldest(player)))
            if outcome != b"more":
                return bool(outcome == b"erased")

    async def _is_mortal(self, player: str) -> bool:
        """The note may be days old, and where the export is imported the player's end is unknown."""
        known = await self._inventory.get_life(player)
        if known.HasField("life"):
            return known.life.expires_at_ms > 0
        return bool(await self._link.ask_durably("EXISTS", self._keys.mortal(player)))

    async def _refuse_newer_format(self, player: str) -> None:
        """A later release may keep more than this one knows to remove. Damage is no obstacle."""
        token = ""
        while True:
            batch, token = await self._newest(player, token)
            call = _Call(self._keys, player)
            _, rolls, marks = await self._run("export", call, call.batch(batch))
            formats = [int(fields[0]) for fields, *_ in rolls if fields and fields[0].isdigit()]
            formats += [
                format_of(value)
                for name, (value, _) in zip(batch.names, marks, strict=True)
                if value and name.startswith("once:")
            ]
            require_known_format(max(formats, default=FORMAT))
            if not token:
                return

    async def _read(self, player: str, token: str) -> Page:
        batch, next_token = await self._newest(player, token)
        call = _Call(self._keys, player)
        pity, rolls, marks = await self._run("export", call, call.batch(batch))
        records: list[ExportedRoll | ExportedOnceKey] = [
            _exported_roll(player, *found) for found in rolls if found[0]
        ]
        records += [
            _exported_once_key(name, *found)
            for name, found in zip(batch.names, marks, strict=True)
            if found[0]
        ]
        return Page(counters_from(pity), records, next_token)

    async def _newest(self, player: str, token: str) -> tuple[Batch, str]:
        """The rolls and once keys that follow the token, and the token that follows them."""
        start, cursor = _read_token(token)
        entries: list[str] = []
        names: list[str] = []
        if start:
            span = start, "-", "BYLEX", "REV", "LIMIT", 0, BATCH
            entries = _decoded(await self._link.ask_durably("ZRANGE", self._keys.log(player), *span))
        if cursor:
            position, found = await self._link.ask_durably(
                "ZSCAN", self._keys.index(player), cursor, "COUNT", BATCH
            )
            cursor = "" if position == b"0" else position.decode()
            names = [name for name in _decoded(found[::2]) if once_key_named(name)]
        last = entries[-1] if len(entries) == BATCH else ""
        return Batch(entries, names), f"{last}/{cursor}" if last or cursor else ""

    async def _oldest(self, player: str) -> Batch:
        keys = self._keys.log(player), self._keys.index(player)
        found = await asyncio.gather(*(self._link.ask_durably("ZRANGE", key, 0, BATCH - 1) for key in keys))
        return Batch(*map(_decoded, found))

    async def _run(self, function: str, call: "_Call", request: dict[str, Any]) -> Any:
        # Lua's msgpack has no binary type, and its strings take any bytes.
        packed = msgpack.packb(request, use_bin_type=False)
        return await self._lua.call(function, call.declared, call.player, packed)


class _Call:
    """Declares the keys of one call, and builds the tables that lua/archive.lua describes."""

    def __init__(self, keys: Keys, player: str) -> None:
        self._keys = keys
        self.player = player
        self.declared = [*keys.shared_by_rolls(player), keys.index(player), keys.mortal(player)]
        self.declared += keys.once_key_reviews(bucket_of(player)), keys.pity_reviews(bucket_of(player))

    def declare(self, *keys: str) -> int:
        """Returns the place of the first, counted from 1."""
        self.declared += keys
        return len(self.declared) - len(keys) + 1

    def batch(self, batch: Batch) -> dict[str, Any]:
        return {
            "rolls": [self._roll(entry.split(":")[1]) | {"entry": entry} for entry in batch.entries],
            "marks": [
                {"name": name, "key": self.declare(self._keys.indexed(self.player, name))}
                for name in batch.names
            ],
        }

    def part(self, part: Part) -> dict[str, Any]:
        return {
            "continues": part.continues,
            "pity": [str(half) for counter in part.pity.items() for half in counter],
            "mortal": part.mortal and bool(part.pity),
            "rolls": [self._roll(each.roll.id) | _roll_to_store(each) for each in part.rolls],
            "marks": [self._once_key(each) for each in part.once_keys],
        }

    def _roll(self, roll_id: str) -> dict[str, Any]:
        return {"id": roll_id, "key": self.declare(*self._keys.record_and_answer(self.player, roll_id))}

    def _once_key(self, once: ExportedOnceKey) -> dict[str, Any]:
        key_of = self._keys.once if once.ticket else self._keys.spent
        key = self.declare(key_of(self.player, pb.RollKind.Value(once.kind), once.key))
        return {"key": key, "value": once.as_stored(), "expires_at": str(once.expires_at_ms)}


def _read_token(token: str) -> tuple[str, str]:
    if not token:
        return "+", "0"
    found = _TOKEN.fullmatch(token)
    if not found:
        raise InvalidRequest("page_token is not one that ExportPlayer gave")
    return f"({found['entry']}" if found["entry"] else "", found["cursor"] or ""


def _decoded(members: Sequence[bytes]) -> list[str]:
    return [member.decode() for member in members]


def _parts(player: str, pity: dict[str, int], mortal: bool, page: Page, continues: bool) -> Iterator[str]:
    for run in export_format.in_runs(page.records):
        rolls = [record for record in run if isinstance(record, ExportedRoll)]
        once_keys = [record for record in run if isinstance(record, ExportedOnceKey)]
        part = Part(
            format=FORMAT,
            player=player,
            continues=continues,
            pity=pity,
            mortal=mortal,
            rolls=rolls,
            once_keys=once_keys,
        )
        yield part.model_dump_json(exclude_defaults=True)
        continues, pity, mortal = True, {}, False


def _exported_roll(player: str, fields: list[Any], expiry: int, answer_expiry: int) -> ExportedRoll:
    stored = stored_from(player, fields)
    stored.roll.ClearField("recorded_at_ms")
    delivery = None
    if pending := stored.delivery:
        delivery = ExportedDelivery(
            transaction=Transaction.FromString(pending.transaction),
            window_ms=pending.window_ms,
            keep_ms=pending.keep_ms,
            once_ms=pending.once_ms,
        )
    return ExportedRoll(
        roll=stored.roll,
        recorded_at_us=int(fields[1]),
        stacks=stored.stacks,
        expires_at_ms=max(expiry, 0),
        delivery=delivery,
        answer=stored.answer,
        answer_expires_at_ms=max(answer_expiry, 0),
    )


def _roll_to_store(exported: ExportedRoll) -> dict[str, Any]:
    delivery = b""
    if pending := exported.delivery:
        transaction = pending.transaction.SerializeToString()
        delivery = Delivery(transaction, pending.window_ms, pending.keep_ms, pending.once_ms).pack()
    return {
        "body": exported.roll.SerializeToString(),
        "at_us": str(exported.recorded_at_us),
        "stacks": str(exported.stacks),
        "expires_at": str(exported.expires_at_ms),
        "delivery": delivery,
        "takes_turn": bool(pending and exported.roll.player),
        "in_doubt": exported.roll.status == pb.ROLL_STATUS_IN_DOUBT,
        "answer": exported.answer.SerializeToString() if exported.answer else b"",
        "answer_expires_at": str(exported.answer_expires_at_ms or exported.expires_at_ms),
    }


def _exported_once_key(name: str, value: bytes, expiry: int) -> ExportedOnceKey:
    named = once_key_named(name)
    assert named
    kind, key = named
    ticket = ExportedTicket.of(Ticket.unpack(value)) if name.startswith("once:") else None
    return ExportedOnceKey.model_validate(
        {
            "kind": pb.RollKind.Name(pb.RollKind.ValueType(kind)),
            "key": key,
            "expires_at_ms": max(expiry, 0),
            "ticket": ticket,
            "receiver_created_at_ms": UNKNOWN if ticket else int(value),
        }
    )
