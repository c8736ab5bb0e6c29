"""Both services, with rolls that leave Redis within a second."""

from haversack.v1.ledger_pb2 import LEDGER_STATE_READY
from tests.helpers.waiting import wait_until
from tests.ledger.game import QUICK
from tests.loot.game import Game

BRIEF_STAY = QUICK | {"receipt_seconds": 1}


class LootGame(Game):
    def __init__(self, deployment, **settings):
        self._settings = settings
        super().__init__(deployment, **QUICK)

    def replica(self, **settings):
        return super().replica(**BRIEF_STAY | self._settings | settings)

    def restart(self, **settings):
        self.loot_service.stop()
        self._settings = settings
        self.loot_service, self.loot = self.replica()

    def wait_until_ready(self):
        wait_until(lambda: self.loot.get_ledger().state == LEDGER_STATE_READY)

    def wait_until_rolls_leave_redis(self):
        wait_until(lambda: not self.keys_with(":roll:") + self.keys_with(":outbox"))

    def fed(self, **filters):
        return [record.roll for record in self.loot.feed(**filters) if record.HasField("roll")]

    def gaps(self, owner, **filters):
        gaps = []
        list(self.loot.list_rolls(owner, on_gap=gaps.append, **filters))
        return [gap.cause for gap in gaps]
