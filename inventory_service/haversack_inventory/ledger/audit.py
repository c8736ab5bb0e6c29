"""Balances the books: each owner with its holdings, givers with receivers, and all with the supply."""

from collections import Counter
from itertools import islice
from typing import Literal

from haversack.errors import OwnerNotFound, Unavailable
from haversack.v1 import economy_pb2 as pb
from haversack.v1.history_pb2 import DAMAGE_KIND_LEDGER, Damage
from haversack.v1.inventory_pb2 import AuditLedgerResponse
from haversack_inventory.decode import history
from haversack_inventory.ledger import lives
from haversack_inventory.ledger.economy import definitions_after
from haversack_inventory.ledger.sums import stored_holdings
from haversack_inventory.storage.histories import Histories
from haversack_inventory.storage.raw_owner import RawOwner
from haversack_inventory.storage.reading import Reader
from haversack_kit.ledger import EntryId, Head, Ledger, Sql, cursors, in_64_bits
from haversack_kit.ledger.sql import Row
from haversack_kit.paging import PageTokens

AT_ONCE = 500
DEFINITIONS_AT_ONCE = 20
COMPARISONS = 3

_Stage = Literal["exchanges", "supply", "owners"]
_TOKENS = PageTokens("AuditLedger", tuple[_Stage, list[str]])


class LedgerAudit:
    def __init__(self, ledger: Ledger, histories: Histories, reader: Reader) -> None:
        self._ledger = ledger
        self._histories = histories
        self._reader = reader

    async def damage_in(self, stored: RawOwner) -> list[Damage] | None:
        """Compares an owner with the ledger. Returns None if that is still opening."""
        found = await self._differences(stored.owner, stored)
        if found is None:
            return None
        message = "it holds {:,} {} of {!r} than the ledger accounts for".format
        return [
            Damage(
                kind=DAMAGE_KIND_LEDGER,
                message=message(abs(more), "more" if more > 0 else "fewer", definition),
            )
            for definition, more in sorted(found.items())
        ]

    async def _differences(self, owner: str, stored: RawOwner | None) -> dict[str, int] | None:
        """Returns how many more the owner holds than the ledger says.

        The ledger may be ahead of `stored`, so a difference stands only once the two are read in order.
        """
        for attempt in range(COMPARISONS):
            cursor, counted, is_opening = await self._ledger.query(
                lambda sql, head: _account_of(sql, head, owner)
            )
            if is_opening:
                return None
            if attempt:
                stored = await self._read(owner)
            end = EntryId.parse(stored.last_history_id) if stored and stored.last_history_id else None
            if end or not stored:
                async for commit in self._histories.between(owner, cursor.id, end):
                    counted = _after(counted, commit.content)
            held = stored.counts() if stored else Counter()
            held.subtract(counted)
            if not (differences := {definition: more for definition, more in held.items() if more}):
                break
        return differences

    async def _read(self, owner: str) -> RawOwner | None:
        try:
            return await self._reader.read_raw(owner)
        except OwnerNotFound:
            return None

    async def page(self, token: str) -> AuditLedgerResponse:
        stage, after = _TOKENS.read(token) or ("exchanges", [])
        last = "".join(after[:1])
        following: tuple[_Stage, list[str]] | None
        if stage == "exchanges":
            found, after = await self._unmatched(after)
            following = (stage, after) if after else ("supply", [])
        elif stage == "supply":
            found, last = await self._ledger.query(lambda sql, _: _supply_after(sql, last))
            following = (stage, [last]) if last else ("owners", [])
        else:
            found, last = await self._missing_after(last)
            following = (stage, [last]) if last else None
        return AuditLedgerResponse(imbalances=found, next_page_token=_TOKENS.write(following))

    async def _unmatched(self, after: list[str]) -> tuple[list[pb.Imbalance], list[str]]:
        """An exchange is passed over while its other half may be on its way: in a lock, or in an outbox."""
        await self._caught_up()
        rows = await self._ledger.query(lambda sql, _: _unmatched_after(sql, (*after, "", "", "", "")[:4]))
        if not rows:
            return [], []
        locked = await self._histories.locked_among(list({owner for row in rows for owner in row[:2]}))
        await self._caught_up()
        lasting = await self._ledger.query(
            lambda sql, _: [row for row in rows if _unmatched_at(sql, row[:4])]
        )
        found = [_imbalance(*row) for row in lasting if locked.isdisjoint(row[:2])]
        return found, list(rows[-1][:4]) if len(rows) == AT_ONCE else []

    async def _caught_up(self) -> None:
        if not (await self._ledger.catch_up()).is_level:
            raise Unavailable("the ledger is behind the game, or still opening")

    async def _missing_after(self, last: str) -> tuple[list[pb.Imbalance], str]:
        owners = await self._ledger.query(lambda sql, _: lives.living_after(sql, last, AT_ONCE))
        found = [
            pb.Imbalance(
                kind=pb.IMBALANCE_KIND_OWNER_MISSING,
                owner=owner,
                definition=definition,
                amount=in_64_bits(-more),
            )
            for owner in await self._histories.absent_among(owners)
            for definition, more in sorted((await self._differences(owner, None) or {}).items())
        ]
        return found, owners[-1] if len(owners) == AT_ONCE else ""


def _account_of(sql: Sql, head: Head, owner: str) -> tuple[cursors.Cursor, Counter[str], bool]:
    return cursors.read(sql, [owner]).get(owner, cursors.START), stored_holdings(sql, owner), head.is_opening


def _after(counted: Counter[str], commit: bytes) -> Counter[str]:
    """Returns the holdings as the ledger will have them once it has taken in one more commit."""
    heading, events = history.read_commit(commit)
    if heading.get("erases") or heading.get("operation") == "balance":
        counted = Counter()
    for event, _ in events:
        if event.definition:
            counted[event.definition] += event.record[1] if event.kind == "held" else event.amount
    return counted


_UNMATCHED = "SELECT giver, receiver, request_id, definition, amount, time_ms FROM @unmatched WHERE"
_KEY = "giver, receiver, request_id, definition"


def _unmatched_after(sql: Sql, key: tuple[str, ...]) -> list[Row]:
    return sql.all(f"{_UNMATCHED} ({_KEY}) > (?, ?, ?, ?) ORDER BY {_KEY} LIMIT ?", *key, AT_ONCE)


def _unmatched_at(sql: Sql, key: tuple[str, ...]) -> list[Row]:
    return sql.all(f"{_UNMATCHED} ({_KEY}) = (?, ?, ?, ?)", *key)


def _imbalance(
    giver: str, receiver: str, request_id: str, definition: str, amount: int, time_ms: int
) -> pb.Imbalance:
    is_lost = amount > 0
    return pb.Imbalance(
        kind=pb.IMBALANCE_KIND_NOT_RECEIVED if is_lost else pb.IMBALANCE_KIND_NOT_GIVEN,
        owner=giver if is_lost else receiver,
        counterparty=receiver if is_lost else giver,
        definition=definition,
        amount=in_64_bits(abs(amount)),
        time_ms=time_ms,
        request_id=request_id,
    )


def _supply_after(sql: Sql, last: str) -> tuple[list[pb.Imbalance], str]:
    definitions, found = list(islice(definitions_after(sql, last), DEFINITIONS_AT_ONCE)), []
    for definition in definitions:
        held, supply = (
            int(sql.value(f"SELECT sum(amount) FROM {table} WHERE definition = ?", definition) or 0)
            for table in ("@holdings", "@totals")
        )
        if held != supply:
            found.append(
                pb.Imbalance(
                    kind=pb.IMBALANCE_KIND_SUPPLY, definition=definition, amount=in_64_bits(held - supply)
                )
            )
    return found, definitions[-1] if len(definitions) == DEFINITIONS_AT_ONCE else ""
