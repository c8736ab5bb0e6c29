"""Puts together the parts that run exchanges on a cluster. One primary needs none of them."""

from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage.cluster.attempts import Attempts
from haversack_inventory.storage.cluster.completer import Completer
from haversack_inventory.storage.cluster.sweeper import Sweeper
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.library import Library
from haversack_kit.link import RedisLink


class ClusterExchanges:
    def __init__(self, link: RedisLink, keys: Keys, library: Library, settings: InventorySettings) -> None:
        self.completer = Completer(link, keys, library)
        self.attempts = Attempts(keys, library, self.completer, settings.exchange_seconds)
        self.sweeper = Sweeper(link, keys, self.completer, settings.exchange_sweep_seconds)
