"""The result of resolving a gesture: its action, and the operation to send or the refusal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from haversack.errors import NotAccepted, Refused
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import Item, Position


class Action(StrEnum):
    PICK_UP = "pick_up"
    PLACE = "place"
    MERGE = "merge"
    DISPLACE = "displace"
    SWAP = "swap"
    SPLIT = "split"
    EQUIP = "equip"
    ATTACH = "attach"
    DETACH = "detach"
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
    to: Position | None = None
    """Where in the player's own inventory the item goes, if the move says."""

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


Guard = Callable[[Resolution], str | None]
"""A game's own rule, such as a level requirement. It returns why a move is not allowed, or None."""


def guarded(move: Resolution, guard: Guard | None) -> Resolution:
    """Returns the move, rejected as NOT_ACCEPTED if the guard objects to it."""
    objection = guard(move) if guard and move and move.operation else None
    return move.rejected(NotAccepted(objection)) if objection else move


def rejection(refusal: Refused) -> Resolution:
    """Returns the rejection of a gesture that stands for no operation at all."""
    return Resolution(Action.REJECT, refusal=refusal)
