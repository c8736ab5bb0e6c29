"""Bearer tokens as a setting: `name:secret` or a bare secret, separated by commas."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator
from pydantic_settings import NoDecode

from haversack.credentials import TOKEN_PATTERN

SHORTEST_SECRET = 16

_ENTRY = re.compile(rf"(?:([A-Za-z0-9._-]{{1,64}}):)?({TOKEN_PATTERN})")


@dataclass(frozen=True)
class Token:
    """A token's name and digest. The secret is not kept, so the settings cannot leak it."""

    name: str
    digest: bytes = field(repr=False)


def digest_of(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _parse(listed: Any) -> Any:
    if not isinstance(listed, str):
        return listed
    tokens = []
    for number, entry in enumerate(listed.split(","), 1):
        match = _ENTRY.fullmatch(entry.strip())
        if not match or len(match[2]) < SHORTEST_SECRET:
            raise ValueError(
                f"entry {number} must be name:secret or a secret, "
                f"of at least {SHORTEST_SECRET} letters, digits or ._~+/=-"
            )
        tokens.append(Token(match[1] or "", digest_of(match[2])))
    return tokens


Tokens = Annotated[tuple[Token, ...], NoDecode, BeforeValidator(_parse)]
