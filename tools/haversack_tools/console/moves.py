"""Every move that the page can send. The cursor and the services decide what comes of it."""

from abc import abstractmethod
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from haversack import errors, limits, ops, scatter
from haversack.v1.state_pb2 import Position
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Count, Form, Id, IdOrNone, RollForm
from haversack_tools.console.tab import Tab

Index = Annotated[int, Field(ge=-limits.ITEMS_IN_OWNER, le=limits.ITEMS_IN_OWNER)]


class Cell(Form):
    x: Index
    y: Index
    rotation: Annotated[int, Field(ge=0, le=3)] = 0


class Point(Form):
    x: float
    y: float
    z: float


class Target(Form):
    """The place that a move aims at. With no cell, slot or point, it is anywhere in the container."""

    owner: Id
    container: Id
    cell: Cell | None = None
    slot: Id | Index | None = None
    point: Point | None = None

    def position(self) -> Position:
        if self.cell:
            return ops.cell(self.container, self.cell.x, self.cell.y, self.cell.rotation)
        if self.point:
            return ops.point(self.container, self.point.x, self.point.y, self.point.z)
        return (
            Position(container=self.container) if self.slot is None else ops.slot(self.container, self.slot)
        )


class Move(Form):
    @abstractmethod
    async def make(self, tab: Tab) -> Json | None:
        """Makes the move, and returns any message for the page beyond the mirror's and the cursor's state."""


class Click(Move):
    do: Literal["click"]
    at: Target
    preview: bool = False

    async def make(self, tab: Tab) -> Json:
        at, owner = self.at.position(), self.at.owner
        if self.preview:
            return tab.describe(tab.cursor.preview(at, owner=owner))
        return tab.describe(await tab.cursor.click(at, owner=owner))


class Drag(Move):
    do: Literal["drag"]
    item: Id
    source: Id
    at: Target
    preview: bool = False

    async def make(self, tab: Tab) -> Json:
        to, source, owner = self.at.position(), self.source, self.at.owner
        if self.preview:
            return tab.describe(tab.cursor.preview_drag(self.item, to, from_owner=source, to_owner=owner))
        return tab.describe(await tab.cursor.drag(self.item, to, from_owner=source, to_owner=owner))


class Hold(Move):
    do: Literal["hold"]
    item: Id

    async def make(self, tab: Tab) -> None:
        tab.cursor.pick_up(tab.item(self.item))


class Rotate(Move):
    do: Literal["rotate"]

    async def make(self, tab: Tab) -> None:
        tab.cursor.rotate()


class Cancel(Move):
    do: Literal["cancel"]

    async def make(self, tab: Tab) -> None:
        tab.cursor.cancel()


class Equip(Move):
    do: Literal["equip"]
    item: Id

    async def make(self, tab: Tab) -> Json:
        was_holding = tab.cursor.is_holding
        tab.cursor.pick_up(tab.item(self.item))
        try:
            return tab.describe(await tab.cursor.equip())
        finally:
            if not was_holding:
                tab.cursor.cancel()


class Unequip(Move):
    do: Literal["unequip"]
    item: Id

    async def make(self, tab: Tab) -> None:
        await tab.apply(ops.unequip(ops.as_seen(tab.item(self.item))))


class Split(Move):
    """Splits a stack, and puts the new stack on the cursor."""

    do: Literal["split"]
    item: Id
    count: Count

    async def make(self, tab: Tab) -> None:
        outcome = await tab.apply(ops.split(ops.as_seen(tab.item(self.item)), self.count))
        tab.cursor.pick_up(outcome.delta.added[0])


class Destroy(Move):
    do: Literal["destroy"]
    item: Id
    count: Count
    """What the visitor saw. A stack that has changed since is spared."""

    async def make(self, tab: Tab) -> None:
        await tab.apply(ops.remove(ops.ref(self.item, count=self.count), with_contents=True))


class Sort(Move):
    do: Literal["sort"]
    container: Id

    async def make(self, tab: Tab) -> None:
        await tab.apply(ops.sort(self.container))


class Cycle(Move):
    do: Literal["cycle"]
    hotbar: IdOrNone = ""
    backwards: bool = False

    async def make(self, tab: Tab) -> None:
        await tab.apply(ops.cycle(backwards=self.backwards, hotbar=self.hotbar))


class Select(Move):
    do: Literal["select"]
    index: Index | None

    async def make(self, tab: Tab) -> None:
        await tab.apply(ops.select(self.index))


class MarkSeen(Move):
    do: Literal["mark_seen"]

    async def make(self, tab: Tab) -> None:
        await tab.apply(ops.mark_seen())


class Kill(Move):
    do: Literal["kill"]
    roll: RollForm
    zone: Id
    container: Id
    point: Point
    radius: float
    up: Literal["x", "y", "z"] = "z"

    async def make(self, tab: Tab) -> Json:
        around = self.point.x, self.point.y, self.point.z
        area = scatter(
            around, radius=self.radius, spacing=self.radius / 2, up=self.up, container=self.container
        )
        answer = await tab.loot.drop(
            self.zone, area, player=tab.cursor.owner, note=tab.note, **self.roll.options()
        )
        names = ", ".join(tab.name_of(drop.definition) for drop in answer.drops)
        return {"message": f"{self.roll.name} dropped {names or 'nothing'}"}


class Pickup(Move):
    do: Literal["pickup"]
    zone: Id
    item: Id

    async def make(self, tab: Tab) -> Json:
        name = tab.name_of(tab.item(self.item, self.zone).definition)
        answer = await tab.loot.pickup(tab.cursor.owner, self.zone, self.item, partial=True, note=tab.note)
        if not answer.picked_up:
            raise errors.NoRoom(f"{tab.cursor.owner} has no room for {name}, or cannot carry its weight")
        await tab.cursor.mirror.wait_for(answer.outcome)
        rest = f"; no room for the other {answer.left_over:,}" if answer.left_over else ""
        return {"message": f"Picked up {answer.picked_up:,} × {name}{rest}", "left_over": answer.left_over}


class ReadCatalog(Move):
    """Reloads the catalog. A tab asks when it comes back into view, as nothing announces new content."""

    do: Literal["read_catalog"]

    async def make(self, tab: Tab) -> None:
        latest = await tab.cursor.mirror.inventory.get_catalog()
        if latest.version != tab.catalog.version:
            tab.cursor.catalog = latest


CursorMove: TypeAlias = Click | Drag | Hold | Rotate | Cancel | Equip
OwnerMove: TypeAlias = Unequip | Split | Destroy | Sort | Cycle | Select | MarkSeen
AnyMove = Annotated[CursorMove | OwnerMove | Kill | Pickup | ReadCatalog, Field(discriminator="do")]
