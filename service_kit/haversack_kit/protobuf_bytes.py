"""The little that is done to protobuf messages without parsing them."""

from functools import cache
from typing import Any

from haversack import limits
from haversack.errors import LimitExceeded

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
# Ten times what any one list may hold.
_VALUES_IN_MESSAGE = 10_000


def as_field(number: int, message: bytes) -> bytes:
    """A serialized message as one field of another. Large ones are shared, and need not be built again."""
    heading, size = bytearray([number << 3 | _LENGTH_DELIMITED]), len(message)
    while size > 0x7F:
        heading.append(size & 0x7F | 0x80)
        size >>= 7
    return b"".join((heading, bytes([size]), message))


def in_parts(message: bytes, most_bytes: int) -> list[bytes]:
    """Cuts a serialized message between its fields. Each part is a message, and merged they are the whole."""
    parts, start, position = [], 0, 0
    while len(message) - start > most_bytes:
        tag, end = _varint(message, position)
        size = _FIXED_SIZES.get(tag & 7)
        if size is None:
            value, end = _varint(message, end)
            size = value if tag & 7 == _LENGTH_DELIMITED else 0
        if end + size - start > most_bytes and position > start:
            parts.append(message[start:position])
            start = position
        elif (position := end + size) == len(message):
            break
    return [*parts, message[start:]]


def refuse_too_many_values(payload: bytes, descriptor: Any) -> None:
    """Counts a request's values, because two bytes on the wire can take 200 once they are parsed.

    Raises ValueError or IndexError if the bytes are no message.
    """
    left = limits.VALUES_IN_REQUEST
    waiting = [(descriptor, 0, len(payload))]
    while waiting:
        descriptor, position, end = waiting.pop()
        nested, values = _nested_types(descriptor), 0
        while position < end:
            tag, position = _varint(payload, position)
            kind, size = tag & 7, _FIXED_SIZES.get(tag & 7, 0)
            if kind == _VARINT:
                _, position = _varint(payload, position)
            elif kind == _LENGTH_DELIMITED:
                size, position = _varint(payload, position)
                if inner := nested.get(tag >> 3):
                    waiting.append((inner, position, position + size))
            elif not size:
                raise ValueError("no field has this wire type")
            position, values = position + size, values + 1
            if values > _VALUES_IN_MESSAGE:
                field = descriptor.fields_by_number.get(tag >> 3, descriptor)
                raise LimitExceeded(
                    f"{field.name} has over {_VALUES_IN_MESSAGE:,} entries, far past its limit"
                )
        if (left := left - values) < 0:
            raise LimitExceeded(f"the request has too many values; the limit is {limits.VALUES_IN_REQUEST:,}")


@cache
def _nested_types(descriptor: Any) -> dict[int, Any]:
    """By field number, the message types that can hold further messages or lists."""
    return {
        field.number: field.message_type
        for field in descriptor.fields
        if field.message_type
        and any(each.message_type or each.is_repeated for each in field.message_type.fields)
    }


def _varint(payload: bytes, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = payload[position]
        value, position = value | (byte & 0x7F) << shift, position + 1
        if byte < 0x80:
            return value, position
    raise ValueError("a number is too long")
