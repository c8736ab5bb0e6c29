"""The pact: what Redis remembers of its ledger, by which a wrong, empty or old database is known."""

from typing import NamedTuple, Self

from haversack.errors import Unavailable
from haversack_kit.ledger.head import Head, Token
from haversack_kit.ledger.outboxes import Outboxes
from haversack_kit.ledger.sql import Sql

_CURE = "Set HAVERSACK_LEDGER_URL to the right one, or go on with this one by `haversack ledger --adopt`"


class Pact(NamedTuple):
    id: str = ""
    """The ledger's."""
    trimmed: str = ""
    """A token. Entries that the ledger has up to there may be in no other place."""
    flag_sets: str = ""
    """How many there were. Another number means that the keys have moved to or from a cluster."""
    lapsed: str = ""
    """Set by a process that ran with no ledger."""
    adopts: str = ""
    """The id of a ledger that an admin has accepted though it does not match."""

    @classmethod
    async def read(cls, outboxes: Outboxes) -> Self:
        values = await outboxes.link.ask("HMGET", outboxes.layout.pact, *cls._fields)
        return cls(*((value or b"").decode() for value in values))

    async def change(self, outboxes: Outboxes, **fields: str) -> None:
        flat = [part for field in fields.items() for part in field]
        if not await outboxes.lua.call("set_pact", [outboxes.layout.pact], self.id, *flat):
            raise Unavailable("Redis has just been paired with another ledger")

    def objection_to(self, sql: Sql, head: Head) -> str:
        """Returns why this database is not the game's ledger, or "". An empty one is until Redis trims."""
        if head.id == self.id:
            if Token.parse(self.trimmed).holds(sql):
                return ""
            why = "is an old copy: it lacks entries that have left Redis"
        elif head.position:
            why = "is another game's" if self.id else "is another game's, or Redis has lost this one"
        elif self.trimmed:
            why = "is empty, and entries have left Redis for another one"
        else:
            return ""
        return f"the database of the {sql.service} service's ledger {why}. {_CURE}"
