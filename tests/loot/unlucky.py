"""Kills a replica around a roll's delivery."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor

from haversack import Loot, errors
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until

BEFORE_DELIVERY, BEFORE_CLOSE = "edit_request", "edit_reply"


class Unlucky:
    """A replica that reaches the inventory service through a proxy."""

    def __init__(self, game, **settings):
        self.proxy = game.deployment.enter_context(Proxy(game.inventory_service.address))
        self.service, self.loot = game.replica(inventory_address=self.proxy.address, **settings)

    def interrupt(self, step, call):
        """Makes `call(client, note=..., request_id=...)`, and kills the replica when it reaches the step."""
        note, reached = secrets.token_hex(8), threading.Event()

        def hold_back(chunk):
            if note.encode() in chunk:
                reached.set()
            return b"" if reached.is_set() else chunk

        setattr(self.proxy, step, hold_back)
        ids = {"note": note, "request_id": secrets.token_hex(8)}
        with Loot(self.service.address, retry=False) as client, ThreadPoolExecutor(1) as pool:
            answer = pool.submit(call, client, **ids)
            wait_until(lambda: reached.is_set() or answer.done())
            self.service.process.kill()
            assert isinstance(answer.exception(), errors.Unavailable)
        assert reached.is_set()
        return ids


def crash(game, step, call, **settings):
    return Unlucky(game, inventory_timeout_seconds=60, **settings).interrupt(step, call)
