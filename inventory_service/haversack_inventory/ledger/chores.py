"""Visits owners for the ledger: all of them when it opens, and later those whose lifetime has run out."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from haversack.errors import Unavailable
from haversack_inventory.ledger import lives
from haversack_inventory.storage.histories import Histories
from haversack_inventory.storage.owners import Owners
from haversack_kit.ledger import Session
from haversack_kit.tasks import for_each

log = logging.getLogger(__name__)

VISITS_AT_ONCE = 8
OWNERS_IN_PAGE = 1000


class InventoryChores:
    def __init__(self, owners: Owners, histories: Histories) -> None:
        self._owners = owners
        self._histories = histories

    async def take_stock(self, session: Session) -> None:
        """Takes the balance of the ids that only the ledger has alive, and of every id that Redis knows."""
        last = ""
        while living := await session.read(lives.living_after, last, OWNERS_IN_PAGE):
            await self._balance(await self._histories.absent_among(living))
            last = living[-1]
        async for owners in self._histories.every_id():  # Second, to meet those imported meanwhile.
            await self._balance(owners)

    async def tend(self, session: Session) -> None:
        """Ends the owners whose time is up and whom nobody visits, and balances those rolled back."""
        now_ms = await self._histories.now_ms()
        if due := await session.read(lives.due, now_ms):
            await session.write(lives.postpone, due, now_ms)
            with suppress(Unavailable):
                await self._balance(due)

    async def _balance(self, owners: Iterable[str]) -> None:
        async def visit(owner: str) -> None:
            if cause := await self._owners.balance(owner):
                log.warning("an owner cannot be read for the ledger", extra={"owner": owner, "cause": cause})

        await for_each(owners, visit, at_once=VISITS_AT_ONCE)
