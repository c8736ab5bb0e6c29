"""Finds the slots whose move was broken off by the loss of the primary that they were leaving.

Redis does not tell replicas of a move. The promoted one serves such a slot as if it had all of its keys,
so an owner would seem absent, or lack its receipts, and a retry would be applied twice. So does the old
primary if it is promoted again. A sound move looks the same for an instant as it opens, and waits for the
next check.
"""

import asyncio

from haversack_kit.link.node_client import NodeClient
from haversack_kit.link.slots import own_line
from haversack_kit.link.wire import CONNECTION_FAILURES
from haversack_kit.settings import Address


class OrphanedSlots:
    def __init__(self) -> None:
        self.slots: frozenset[int] = frozenset()
        self.is_all_clear = True
        """Whether every primary answered, and none has an orphaned slot."""
        self._by_receiver: dict[Address, set[int]] = {}

    async def find(self, primaries: list[NodeClient]) -> None:
        """Updates `slots` by asking every primary, since only a slot's receiver still knows of its move.

        A primary that does not answer keeps the slots that it last reported.
        """
        lines = await asyncio.gather(*map(_describe, primaries))
        spans = {line[0]: line[8:] for line in lines if line and "master" in line[2]}
        self._by_receiver = {
            each.address: _orphans(line, spans) if line else self._by_receiver.get(each.address, set())
            for each, line in zip(primaries, lines, strict=True)
        }
        self.slots = frozenset().union(*self._by_receiver.values())
        self.is_all_clear = all(lines) and not self.slots


def _orphans(line: list[str], spans_by_primary: dict[str, list[str]]) -> set[int]:
    """The slots that this node is importing, and that no primary says it is sending there."""
    arrivals = (span.strip("[]").split("-<-") for span in line[8:] if "-<-" in span)
    return {
        int(slot)
        for slot, source in arrivals
        if f"[{slot}->-{line[0]}]" not in spans_by_primary.get(source, ())
    }


async def _describe(primary: NodeClient) -> list[str] | None:
    try:
        (nodes,) = await primary.ask(("CLUSTER", "NODES"))
    except CONNECTION_FAILURES:
        return None
    return own_line(nodes)
