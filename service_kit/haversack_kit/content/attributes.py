"""The stored form of an item's attributes: a type letter and then the value, as text.

Equal values give equal text, so Lua can compare and carry them without losing a digit.
"""

from collections.abc import Mapping

from haversack import limits
from haversack.errors import InvalidRequest, LimitExceeded
from haversack.v1.state_pb2 import AttributeValue
from haversack_kit import checks


def encode_value(value: AttributeValue, field: str) -> str:
    match value.WhichOneof("value"):
        case "integer":
            return f"i{value.integer}"
        case "number":
            # Adding zero turns -0.0 into 0.0. Lua writes increments with this same format.
            return f"n{checks.finite(value.number, field) + 0.0:.17g}"
        case "text":
            return f"t{value.text}"
        case "flag":
            return f"f{value.flag:d}"
    raise InvalidRequest(f"{field} has no value")


def decode_into(value: AttributeValue, text: str) -> None:
    match text[0]:
        case "i":
            value.integer = int(text[1:])
        case "n":
            value.number = float(text[1:])
        case "f":
            value.flag = text[1:] == "1"
        case _:
            value.text = text[1:]


def encode(attributes: Mapping[str, AttributeValue], field: str) -> dict[str, str]:
    """Checks attributes against their limits, and returns them in stored form, ordered by name."""
    names = checks.identifiers(sorted(attributes), f"{field} name", limits.ATTRIBUTES)
    encoded = {name: encode_value(attributes[name], f"{field}[{name!r}]") for name in names}
    if (size := size_in_bytes(encoded)) > limits.ATTRIBUTE_BYTES:
        raise LimitExceeded(f"{field} take {size:,} bytes; the limit is {limits.ATTRIBUTE_BYTES:,}")
    return encoded


def size_in_bytes(encoded: Mapping[str, str]) -> int:
    return sum(len(name.encode()) + len(value.encode()) for name, value in encoded.items())
