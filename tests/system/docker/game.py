"""A player of the sample game, who remembers what the stack has promised."""

import secrets

import pytest

from haversack import Mirror, errors


class Game:
    def __init__(self, inventory, loot, cleanup):
        self.inventory, self.loot = inventory, loot
        self.player, self.zone = (f"{name}-{secrets.token_hex(4)}" for name in ("ada", "crypt"))
        inventory.create(self.player, "player")
        inventory.create(self.zone, "zone")
        self.mirror = cleanup.enter_context(Mirror(inventory, [self.player]))

    def play_the_loop(self):
        self.win_a_key()
        self._promised = self._stored()

    def win_a_key(self):
        """A boss drops its hoard, the player takes the key, and the watcher sees it."""
        keys = self.mirror[self.player].count("crypt_key")
        drops = self.loot.drop(self.zone, (0, 0), source="barrow_king", player=self.player).drops
        self._key = next(drop for drop in drops if drop.definition == "crypt_key")
        self._request_id = secrets.token_hex(8)
        self._pickup = self._pick_up_the_key(self._request_id)
        self.mirror.wait_for(self._pickup.outcome, timeout=90)
        assert self.mirror[self.player].count("crypt_key") == keys + 1

    def check_that_nothing_was_lost(self):
        assert self._stored() == self._promised
        assert self._pick_up_the_key(self._request_id).outcome.revision == self._pickup.outcome.revision
        with pytest.raises(errors.ItemNotFound):
            self._pick_up_the_key("another try")

    def _pick_up_the_key(self, request_id):
        return self.loot.pickup(self.player, self.zone, self._key.id, request_id=request_id)

    def _stored(self):
        owners = [self.inventory.get(owner) for owner in (self.player, self.zone)]
        return {
            "revisions": [owner.revision for owner in owners],
            "items": [{item.id: item for item in owner.items} for owner in owners],
            "history": [list(self.inventory.history(owner)) for owner in (self.player, self.zone)],
            "rolls": list(self.loot.list_rolls(self.player)),
            "versions": (self.inventory.get_catalog().version, self.loot.get_tables().version),
        }
