"""Both services with the sample game and with tokens on, for tests of programs that call them."""

from haversack import Credentials
from haversack_tools.pack import SAMPLE, load_pack
from haversack_tools.pack.publishing import publish_pack
from tests.helpers.services import Services

TOKENS = {role: f"{role}-secret-0123456789" for role in ("reader", "support", "game", "admin")}


class SampleGame(Services):
    def __init__(self, deployment, *, ca_file=None, **settings):
        super().__init__(
            deployment,
            Credentials(token=TOKENS["admin"], ca_file=ca_file),
            loot_settings={"token": TOKENS["game"]} | ({"ca_file": ca_file} if ca_file else {}),
            **{f"{role}_tokens": token for role, token in TOKENS.items()} | settings,
        )
        publish_pack(load_pack(SAMPLE), self.inventory, self.loot)

    def environment(self):
        """What a game server would be given."""
        return {
            "HAVERSACK_INVENTORY_ADDRESS": self.inventory_service.address,
            "HAVERSACK_LOOT_ADDRESS": self.loot_service.address,
            "HAVERSACK_TOKEN": TOKENS["game"],
        }
