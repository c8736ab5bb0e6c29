"""Draws a whole owner in the terminal, and puts items and positions into words."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Column, Table
from rich.text import Text

from haversack import InventoryView, attributes_of
from haversack.v1 import state_pb2 as pb
from haversack_tools.text.drawing import GridPicture, describe
from haversack_tools.text.entries import word_for
from haversack_tools.text.terminal import counted
from haversack_tools.text.times import moment

INDENT = 2


def one_line(text: str) -> str:
    """Replaces line breaks with spaces, so that a name or a note cannot pass for a line of output."""
    return " ".join(text.splitlines())


def spot(position: pb.Position) -> str:
    """Describes a position in its container, such as "3,0 turned 90°" or "main_hand". Empty in a list."""
    match position.WhichOneof("spot"):
        case "cell":
            cell = position.cell
            return f"{cell.x},{cell.y}" + (f" turned {90 * cell.rotation}°" if cell.rotation else "")
        case "slot":
            return position.slot
        case "index":
            return f"slot {position.index}"
        case "point":
            point = position.point
            return ",".join(f"{round(axis, 2):.15g}" for axis in (point.x, point.y, point.z))
    return ""


def place(position: pb.Position) -> str:
    return f"{position.container} {spot(position)}".rstrip()


def details(item: pb.Item) -> list[str]:
    """What sets an item apart from a new one of its definition."""
    facts = [f"level {item.level}"] if item.level != 1 else []
    attributes = sorted(attributes_of(item).items())
    facts += [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in attributes]
    facts += [flag for flag in ("bound", "unseen") if getattr(item, flag)]
    if item.state == pb.ITEM_STATE_EQUIPPED and item.position.HasField("index"):
        facts.append("in hand")
    if item.reserved_for:
        until = f" until {moment(item.reserved_until_ms)}" if item.reserved_until_ms else ""
        facts.append(f"reserved for {' and '.join(item.reserved_for)}{until}")
    for verb, unix_ms in (("expires", item.expires_at_ms), ("despawns", item.despawns_at_ms)):
        if unix_ms:
            facts.append(f"{verb} {moment(unix_ms)}")
    if item.move_to:
        facts.append(f"moves to {item.move_to} {moment(item.moves_at_ms)}")
    return facts


def headline(view: InventoryView) -> str:
    info = view.info
    facts = [info.template, f"revision {view.revision}", counted(len(view.items_by_id), "stack")]
    if info.claim:
        facts.append(f"claim {info.claim}")
    if info.expires_at_ms:
        facts.append(f"expires {moment(info.expires_at_ms)}")
    if info.max_weight:
        facts.append(f"weight {view.carried_weight():g} of {info.max_weight:g}")
    if info.HasField("frozen"):
        facts.append(f"frozen since {moment(info.frozen.at_ms)} for {info.frozen.reason!r}")
    return ", ".join(facts)


def _indented(part: RenderableType, spaces: int, console: Console, options: ConsoleOptions) -> Iterator[Text]:
    """Yields indented lines with no trailing spaces. Rich's padding adds those, and they wrap when pasted."""
    for segments in console.render_lines(part, options.update_width(options.max_width - spaces), pad=False):
        line = Text.assemble(" " * spaces, *((each.text, each.style or "") for each in segments))
        line.rstrip()
        yield line


@dataclass(frozen=True)
class OwnerPicture:
    """All that an owner holds, for `console.print`. A container is followed by its bags, indented."""

    view: InventoryView

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text.assemble((self.view.owner, "bold"), f": {headline(self.view)}")
        for name in self.view.info.containers:
            if name != "overflow" or self.view.items(name):
                yield Text()
                for depth, part in self._parts(self.view.containers[name], 0):
                    yield from _indented(part, INDENT * depth, console, options)

    def _parts(self, container: pb.Container, depth: int) -> Iterator[tuple[int, RenderableType]]:
        items = self.view.items(container.id)
        yield depth, self._title(container)
        if items and container.spec.kind == pb.CONTAINER_KIND_GRID:
            yield depth, GridPicture(self.view, container.id)
        if items:
            yield depth + 1, self._table(container)
        for inner in (each for item in items for each in item.containers):
            yield from self._parts(self.view.containers[inner], depth + 1)

    def _title(self, container: pb.Container) -> Text:
        spec, stacks = container.spec, len(self.view.items(container.id))
        kind = word_for(pb.ContainerKind, spec.kind)
        if spec.kind == pb.CONTAINER_KIND_GRID:
            kind += f" {spec.width}x{spec.height}"
        elif spec.capacity:
            kind += f" of {spec.capacity:,}"
        elif spec.slots and container.bag:
            kind = "slots"
        facts = [kind, *(["sealed"] if spec.sealed else []), counted(stacks, "stack") if stacks else "empty"]
        if spec.max_count:
            units = sum(item.count for item in self.view.items(container.id))
            facts.append(f"{units:,} of {spec.max_count:,} units")
        if spec.max_weight:
            facts.append(f"weight {self.view.weight(container.id):g} of {spec.max_weight:g}")
        bag = self.view.item(container.bag)
        name = f"{one_line(describe(self.view, bag))} {container.id}" if bag else container.id
        return Text.assemble((name, "bold"), f": {', '.join(facts)}")

    def _table(self, container: pb.Container) -> Table:
        # An id is there to be copied, so it is the one thing that is never folded.
        ids = Column(style="dim", no_wrap=True)
        spots, names, facts = (Column(overflow="fold") for _ in range(3))
        table = Table(spots, names, ids, facts, box=None, show_header=False, pad_edge=False)
        closed = self.view.closed_slots(container.id)
        for where, item in self._rows(container):
            if item:
                cells = describe(self.view, item), item.id, ", ".join(details(item))
                table.add_row(where, *map(one_line, cells))
            elif blocker := self.view.item(container.blocked.get(where, "")):
                table.add_row(where, one_line(f"(blocked by {describe(self.view, blocker)})"), style="dim")
            else:
                table.add_row(where, "(closed)" if where in closed else "-", style="dim")
        return table

    def _rows(self, container: pb.Container) -> list[tuple[str, pb.Item | None]]:
        """Returns a container's places, each with its item. Equipment includes its empty slots."""
        if slots := container.spec.slots:
            return [(slot.name, self.view.item_in_slot(container.id, slot.name)) for slot in slots]
        return [(spot(item.position), item) for item in self.view.items(container.id)]
