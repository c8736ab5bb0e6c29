"""Who may call: every role reads, an admin does anything, and support and game servers each do a part."""

import hmac
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from haversack.errors import PermissionDenied, Unauthenticated
from haversack_kit.server.tokens import digest_of
from haversack_kit.settings import ServiceSettings

Method = TypeVar("Method", bound=Callable[..., Any])

_ROLE_ATTRIBUTE = "roles"


class Role(Enum):
    READER = auto()
    SUPPORT = auto()
    GAME = auto()
    ADMIN = auto()


class WrongRole(PermissionDenied):
    """This service refuses its caller. Any other PermissionDenied is another service refusing this one."""


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role


caller_name: ContextVar[str] = ContextVar("caller_name", default="")
"""The name of the token that the call in progress came with."""
caller_role: ContextVar[Role] = ContextVar("caller_role")
"""That token's role."""


def needs(*roles: Role) -> Callable[[Method], Method]:
    """Marks a servicer's method with the roles of which a caller needs one. An admin has them all."""

    def mark(method: Method) -> Method:
        setattr(method, _ROLE_ATTRIBUTE, roles)
        return method

    return mark


def roles_for(method: Callable[..., Any]) -> tuple[Role, ...]:
    """The roles that `needs` gave a method. An unmarked one raises, so the service does not start."""
    roles: tuple[Role, ...] = getattr(method, _ROLE_ATTRIBUTE)
    return roles


class Gate:
    """Finds the caller behind a token, and checks its role.

    With no tokens set, which the settings allow only on loopback or on purpose, everyone is an admin.
    """

    def __init__(self, settings: ServiceSettings) -> None:
        by_role = {
            Role.READER: settings.reader_tokens,
            Role.SUPPORT: settings.support_tokens,
            Role.GAME: settings.game_tokens,
            Role.ADMIN: settings.admin_tokens,
        }
        self._callers = [
            (token.digest, Caller(token.name or role.name.lower(), role))
            for role, tokens in by_role.items()
            for token in tokens
        ]
        self._anyone = None if self._callers else Caller("", Role.ADMIN)

    def admit(self, authorization: str, *roles: Role) -> Caller:
        caller = self._anyone or self._identify(authorization)
        if not (caller.role in (*roles, Role.ADMIN) or Role.READER in roles):
            needed = " or ".join(f"the {role.name.lower()} role" for role in roles)
            raise WrongRole(f"this call needs {needed}, and the token has {caller.role.name.lower()}")
        return caller

    def _identify(self, authorization: str) -> Caller:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated(
                "the call needs the header 'authorization: Bearer TOKEN' (HAVERSACK_TOKEN, in the SDK)"
            )
        # Equal-length digests, and every one compared, so that the time taken tells nothing.
        presented = digest_of(secret)
        matches = [caller for digest, caller in self._callers if hmac.compare_digest(digest, presented)]
        if not matches:
            raise Unauthenticated("the bearer token is not one that this service knows")
        return matches[0]
