"""A service's HTTP door, called through libraries that share no code with it."""

import json
import socket

import httpx
from websockets.sync.client import connect

DOORS = {"inventory_http_port": 0, "loot_http_port": 0}


class Door:
    def __init__(self, service, token=None, *, tls=None):
        self.address = service.http_address
        self.path = f"/haversack.v1.{service.name.title()}Service"
        self.headers = {"authorization": f"Bearer {token}"} if token else {}
        self._tls = tls

    def post(self, method, body, *, verb="POST", **headers):
        """A mapping is sent as JSON, and anything else as binary."""
        is_json = isinstance(body, dict)
        kind = {"content-type": "application/json" if is_json else "application/proto"}
        return httpx.request(
            verb,
            f"http{'s' if self._tls else ''}://{self.address}{self.path}/{method}",
            content=json.dumps(body) if is_json else body,
            headers=self.headers | kind | {name.replace("_", "-"): value for name, value in headers.items()},
            verify=self._tls or False,
            trust_env=False,
            timeout=30,
        )

    def open(self, method, **options):
        url = f"ws{'s' if self._tls else ''}://{self.address}{self.path}/{method}"
        return connect(
            url, additional_headers=self.headers, ssl=self._tls, proxy=None, max_size=None, **options
        )

    def socket(self):
        host, _, port = self.address.partition(":")
        return socket.create_connection((host, int(port)), timeout=30)

    def head(self, method, *lines):
        """The bytes of a call up to its body."""
        own = [f"{name}: {value}" for name, value in self.headers.items()]
        start = [
            f"POST {self.path}/{method} HTTP/1.1",
            f"Host: {self.address}",
            "Content-Type: application/json",
        ]
        return "\r\n".join([*start, *own, *lines, "", ""]).encode()
