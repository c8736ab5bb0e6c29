"""Delivers the rolls that a crashed or cut-off replica left pending."""

import asyncio
import contextlib
import logging

from prometheus_client import Gauge

from haversack import calls, errors
from haversack_loot.delivery.deliverer import Deliverer
from haversack_loot.delivery.transaction import to_send
from haversack_loot.settings import in_ms
from haversack_loot.storage.stores import Stores

log = logging.getLogger(__name__)

PENDING_ROLLS = Gauge("haversack_pending_rolls", "Rolls recorded and not yet delivered, at the last sweep.")


class Sweeper:
    def __init__(self, stores: Stores, deliverer: Deliverer, every_seconds: float) -> None:
        self._stores = stores
        self._deliverer = deliverer
        self._every_seconds = every_seconds

    async def run(self) -> None:
        pending = self._stores.pending
        while True:
            with contextlib.suppress(errors.Unavailable):
                while overdue := await pending.overdue(in_ms(self._every_seconds)):
                    if not any(await asyncio.gather(*(self._sweep(*each) for each in overdue))):
                        break
                PENDING_ROLLS.set(await pending.count())
            await asyncio.sleep(self._every_seconds)

    async def _sweep(self, owner: str, roll_id: str) -> bool:
        """Returns whether the roll is no longer pending. It sets the trace id of its own task."""
        try:
            stored = await self._stores.log.read(owner, roll_id)
            if stored and stored.delivery:
                calls.trace_id.set(to_send(stored).trace_id)
            await self._deliverer.clear(owner, roll_id, stored)
        except errors.Unavailable:
            return False
        except errors.HaversackError as error:
            log.error("a roll stays pending", extra={"roll": roll_id, "owner": owner}, exc_info=error)
            return False
        return True
