"""Redis Cluster's hash slots. A set of them is an integer with a bit for each."""

from binascii import crc_hqx
from functools import cache
from itertools import count

from haversack_kit.link.wire import Argument

SLOTS = 16384
ALL_SLOTS = (1 << SLOTS) - 1


def slot_of(key: Argument) -> int:
    name = key if isinstance(key, bytes) else str(key).encode()
    tag, closed, _ = name.partition(b"{")[2].partition(b"}")
    return slot_of_tag(tag if closed and tag else name)


def slot_of_tag(tag: bytes) -> int:
    return crc_hqx(tag, 0) % SLOTS


@cache
def least_numbers() -> list[int]:
    """Returns for each slot the least number that falls in it, for use as a hash tag."""
    numbers: dict[int, int] = {}
    for number in count():
        numbers.setdefault(slot_of_tag(b"%d" % number), number)
        if len(numbers) == SLOTS:
            break
    return [numbers[slot] for slot in range(SLOTS)]


def lowest_of(slots: int) -> int:
    return (slots & -slots).bit_length() - 1


def own_line(cluster_nodes: bytes) -> list[str]:
    """What a CLUSTER NODES reply says of the node that gave it, field by field."""
    lines = (line.split() for line in cluster_nodes.decode().splitlines())
    return next(fields for fields in lines if "myself" in fields[2])


def held_firmly(cluster_nodes: bytes) -> tuple[int, int]:
    """Of the node that gave this CLUSTER NODES reply: its epoch, and the slots that it is not giving away."""
    own = own_line(cluster_nodes)
    held = leaving = 0
    for span in own[8:]:
        if span.startswith("["):
            leaving |= 1 << int(span[1:].partition("-")[0])
        else:
            first, _, last = span.partition("-")
            held |= (2 << int(last or first)) - (1 << int(first))
    return int(own[6]), held & ~leaving
