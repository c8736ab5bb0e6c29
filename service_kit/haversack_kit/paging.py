"""Page tokens. Each holds the place at which one call's listing goes on, and is opaque to the caller."""

import base64
import zlib
from typing import Annotated, Generic, TypeVar

import msgpack
from pydantic import Field, TypeAdapter

from haversack.errors import InvalidRequest

Place = TypeVar("Place")

LONGEST_PLACE_BYTES = 1024 * 1024

ScanCursor = Annotated[int, Field(ge=0, lt=2**64)]


class PageTokens(Generic[Place]):
    """The tokens of one call. `place` is a tuple type, which a token from outside is checked against."""

    def __init__(self, call: str, place: type[Place]) -> None:
        self._call = call
        self._place = TypeAdapter(place)

    def write(self, place: Place | None) -> str:
        """Returns the token of a place, or an empty one for None, which ends the listing."""
        if place is None:
            return ""
        return base64.urlsafe_b64encode(zlib.compress(msgpack.packb([self._call, place]))).decode()

    def read(self, token: str) -> Place | None:
        """Returns the place in a token, or None for an empty one, which starts the listing."""
        if not token:
            return None
        try:
            packed = zlib.decompressobj().decompress(base64.urlsafe_b64decode(token), LONGEST_PLACE_BYTES)
            call, place = msgpack.unpackb(packed)
            if call == self._call:
                return self._place.validate_python(place)
        except (ValueError, TypeError, zlib.error):
            pass
        raise InvalidRequest(f"page_token is not one that {self._call} gave")
