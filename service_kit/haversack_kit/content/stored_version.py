"""The stored form of a content version. A small edit to a large pack is stored as the edit.

Format 1 is the JSON text itself. Format 2 is a msgpack list: the format, and then the fields of
`StoredVersion`. Its body is compressed, and is the text, or the steps that make it from a base version's.
"""

import zlib
from typing import NamedTuple, Self

import msgpack

from haversack_kit.stored_format import FORMAT, require_known_format

# An entry of a pack ends so, which makes it the place to cut a text into pieces.
_SEAM = "},"
# An edit is counted from its base, so it grows with every version. At this share, a new base is stored.
_LARGEST_EDIT = 1 / 4


class StoredVersion(NamedTuple):
    stored_at_ms: int
    origin: str
    fingerprint: bytes
    """Of the request that published it."""
    caller: str
    note: str
    base: int
    """The version that the body edits, which is stored whole. 0 if this one is."""
    body: bytes

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        if stored.startswith(b"{"):
            return cls(0, "", b"", "", "", 0, zlib.compress(stored, level=0))
        stored_format, *fields = msgpack.unpackb(stored)
        require_known_format(stored_format, "the content")
        return cls(*fields)

    def pack(self) -> bytes:
        return bytes(msgpack.packb([FORMAT, *self]))

    def text(self, base_text: str) -> str:
        body = zlib.decompress(self.body)
        if not self.base:
            return body.decode()
        old, new = base_text.split(_SEAM), []
        for step in msgpack.unpackb(body):
            new += [step] if isinstance(step, str) else old[step[0] : step[1]]
        return _SEAM.join(new)


def smallest_body(text: str, base: int, base_text: str) -> tuple[int, bytes]:
    """The `base` and `body` for a text: an edit of this base if that is small, and otherwise all of it."""
    whole, edit = zlib.compress(text.encode()), zlib.compress(msgpack.packb(_steps(base_text, text)))
    return (base, edit) if base and len(edit) < len(whole) * _LARGEST_EDIT else (0, whole)


def _steps(base_text: str, text: str) -> list[str | list[int]]:
    """The edit that makes a text from its base. A step is a new piece, or the bounds of a run of old ones."""
    old = base_text.split(_SEAM)
    places = {piece: place for place, piece in enumerate(old)}
    steps: list[str | list[int]] = []
    for piece in text.split(_SEAM):
        run = steps[-1] if steps else ""
        if isinstance(run, list) and old[run[1] : run[1] + 1] == [piece]:
            run[1] += 1
        else:
            steps.append([places[piece], places[piece] + 1] if piece in places else piece)
    return steps
