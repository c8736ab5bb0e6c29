"""Who a visitor is to the services. The console grants nothing itself: each call carries their token."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from haversack import Credentials, Inventory, Loot, errors, ops
from haversack.aio.client import AsyncClient
from haversack.credentials import BadCredentials
from haversack.sync.client import Client
from haversack.v1.operations_pb2 import Operation

AnyClient = TypeVar("AnyClient", bound=Client | AsyncClient)

CHECK_AGAIN_SECONDS = 60


@dataclass(frozen=True)
class Visitor:
    addresses: dict[str, str]
    """By the service's name in the contract."""
    credentials: Credentials
    timeout: float

    def connect(self, kind: type[AnyClient], **options: Any) -> AnyClient:
        """Returns a new client with the visitor's credentials, which the caller must close."""
        return kind(
            self.addresses[kind.service], credentials=self.credentials, timeout=self.timeout, **options
        )

    def may_change(self) -> bool:
        """Whether the visitor's token may do what a game server does."""
        return self._may_apply(ops.claim())

    def may_give(self) -> bool:
        """Whether the visitor's token may give and restore items."""
        return self._may_apply()

    def _may_apply(self, *operations: Operation) -> bool:
        """No call returns a role, so this sends a dry run with no owner: the role is checked first."""
        with self.connect(Inventory) as inventory, suppress(errors.InvalidRequest):
            try:
                inventory.apply("", *operations, dry_run=True)
            except errors.PermissionDenied:
                return False
        return True


class Admission:
    """Turns a request's token into a `Visitor`.

    `default` serves requests with no token. `exposed` means that other machines can reach the console.
    """

    def __init__(self, default: Visitor, *, exposed: bool) -> None:
        self._default = default
        self._exposed = exposed
        self._checked_until = 0.0

    def admit(self, token: str) -> Visitor:
        if self._exposed and time.monotonic() > self._checked_until:
            self._require_guarded_services()
        return self._with_token(token) if token else self._default

    def _with_token(self, token: str) -> Visitor:
        try:
            return replace(self._default, credentials=replace(self._default.credentials, token=token))
        except BadCredentials as error:
            raise errors.Unauthenticated(str(error)) from None

    def _require_guarded_services(self) -> None:
        """Raises if a service answers without a token, since the console would expose it to the network."""
        stranger = self._with_token("")
        with stranger.connect(Inventory) as inventory, stranger.connect(Loot) as loot:
            if _lets_in(lambda: inventory.get("")):
                raise _unguarded("inventory")
            loot.retry = False
            with suppress(errors.Unavailable):  # Inventories stay in reach while loot is away.
                if _lets_in(lambda: loot.get_pity("")):
                    raise _unguarded("loot")
                self._checked_until = time.monotonic() + CHECK_AGAIN_SECONDS


def _lets_in(call: Callable[[], object]) -> bool:
    try:
        with suppress(errors.Refused):
            call()
    except errors.Unauthenticated:
        return False
    return True


def _unguarded(service: str) -> errors.PermissionDenied:
    return errors.PermissionDenied(
        f"the {service} service asks for no token, so its console must listen on loopback only"
    )
