"""Both services with the sample game and with tokens on, for tests of programs that call them."""

from haversack import Credentials
from haversack_tools.local.ports import free_port
from haversack_tools.pack import SAMPLE, load_pack
from haversack_tools.pack.publishing import publish_pack
from tests.helpers.services import Services

TOKENS = {role: f"{role}-secret-0123456789" for role in ("reader", "support", "game", "admin")}


class SampleGame(Services):
    def __init__(self, deployment, *, ca_file=None, loot_settings=None, **settings):
        super().__init__(
            deployment,
            Credentials(token=TOKENS["admin"], ca_file=ca_file),
            loot_settings={"token": TOKENS["game"]}
            | ({"ca_file": ca_file} if ca_file else {})
            | (loot_settings or {}),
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


class GameWithDoors(SampleGame):
    """Its HTTP doors keep their ports through a restart. An `Authority` turns TLS on."""

    def __init__(self, deployment, authority=None, **settings):
        self._ca_file = authority and authority.ca
        if authority:
            settings |= {"tls_cert_file": authority.cert, "tls_key_file": authority.key}
        ports = {"inventory_http_port": free_port(), "loot_http_port": free_port()}
        super().__init__(deployment, ca_file=self._ca_file, heartbeat_seconds=1, **ports, **settings)

    def environment(self):
        def url_of(service):
            # Mono finds only names in a certificate, and no addresses.
            port = service.http_address.partition(":")[2]
            return f"https://localhost:{port}" if self._ca_file else f"http://127.0.0.1:{port}"

        return super().environment() | {
            "HAVERSACK_INVENTORY_URL": url_of(self.inventory_service),
            "HAVERSACK_LOOT_URL": url_of(self.loot_service),
            "HAVERSACK_CA_FILE": str(self._ca_file or ""),
        }

    def kill(self):
        self.loot_service.process.kill()
        self.inventory_service.process.kill()

    def start(self):
        self.inventory_service.start()
        self.loot_service.start()
