"""The result of resolving a gesture: its action, and the operation to send or the refusal."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from haversack.errors import Refused
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import Item


class Action(StrEnum):
    PICK_UP = "pick_up"
    PLACE = "place"
    MERGE = "merge"
    DISPLACE = "displace"
    SWAP = "swap"
    EQUIP = "equip"
    BUY = "buy"
    SELL = "sell"
    TAKE = "take"
    GIVE = "give"
    DROP = "drop"
    REJECT = "reject"


@dataclass(frozen=True)
class Resolution:
    """What a gesture would do, with the operation to send. It is true unless it is a rejection."""

    action: Action
    item: Item | None = None
    """The item that moves, as it was before."""
    operation: Operation | None = None
    """What to send, guards included. In a rejection it is what the server would refuse."""
    counterparty: str = ""
    occupant: Item | None = None
    """The stack that is merged into, displaced or swapped with."""
    price: int = 0
    """The total of a purchase or a sale, in `currency`."""
    currency: str = ""
    refusal: Refused | None = None

    def __bool__(self) -> bool:
        return self.action is not Action.REJECT

    @property
    def reason(self) -> str:
        """A rejection's reason from errors.proto, such as "NO_ROOM"."""
        return self.refusal.reason if self.refusal else ""

    @property
    def message(self) -> str:
        return self.refusal.message if self.refusal else ""

    def rejected(self, refusal: Refused) -> Self:
        return replace(self, action=Action.REJECT, refusal=refusal)


def rejection(refusal: Refused) -> Resolution:
    """Returns the rejection of a gesture that stands for no operation at all."""
    return Resolution(Action.REJECT, refusal=refusal)
