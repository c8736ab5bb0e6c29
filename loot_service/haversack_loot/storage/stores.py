"""Everything that the loot service keeps in Redis, by subject. The rest of the service goes through this."""

from haversack.aio.inventory import AsyncInventory
from haversack.v1.loot_pb2 import ROLL_KIND_DROP, ROLL_KIND_GRANT
from haversack_kit.link import RedisLink
from haversack_loot.settings import LootSettings, in_ms
from haversack_loot.storage.archive import Archive
from haversack_loot.storage.library import Library
from haversack_loot.storage.log import RollLog
from haversack_loot.storage.migrations import Migration
from haversack_loot.storage.pending import PendingRolls
from haversack_loot.storage.pity import Pity
from haversack_loot.storage.receipts import Receipts
from haversack_loot.storage.scans import Scans


class Stores:
    def __init__(self, link: RedisLink, settings: LootSettings, inventory: AsyncInventory) -> None:
        library = Library(link, settings.namespace, stay_ms=settings.stay_ms)
        receipt_ms, answer_ms = in_ms(settings.receipt_seconds), settings.recent_ms(ROLL_KIND_DROP)
        self.is_cluster = link.is_cluster
        self.tables_key = library.keys.tables
        self.ledger_layout = library.keys.ledger_layout
        self.migration = Migration(library, inventory, settings.sweep_seconds)
        self.receipts = Receipts(library, self.migration, receipt_ms)
        self.pending = PendingRolls(library, answer_ms)
        self.log = RollLog(library, voided_ms=max(answer_ms, receipt_ms))
        self.pity = Pity(library, receipt_ms)
        self.archive = Archive(library, receipt_ms, migrate_within_ms=settings.recent_ms(ROLL_KIND_GRANT))
        self.scans = Scans(library)
