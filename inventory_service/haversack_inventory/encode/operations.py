"""One method for each operation. What it returns is the `op` of its namesake in lua/ops/."""

from collections.abc import Sequence

from haversack import limits
from haversack.errors import InvalidRequest, LimitExceeded, Refused
from haversack.v1 import operations_pb2 as pb
from haversack_inventory.encode import configure, fields
from haversack_inventory.encode.fields import LuaTable, destination, optional_id, table
from haversack_kit import checks
from haversack_kit.content import attributes

EVENT_PREFIX = "Event.Inventory."
EVENTS = ("EquipItemActor", "UnequipItem", "DropItem", "EquipNext", "EquipPrevious")

_AUTHORITIES = {pb.AUTHORITY_UNSPECIFIED: None, pb.AUTHORITY_AGREED: "agreed", pb.AUTHORITY_SERVER: "server"}


class OperationEncoder:
    """Encodes the operations of one transaction, and notes the content that Lua will need for them."""

    def __init__(self, *, has_counterparty: bool) -> None:
        self.definitions: set[str] = set()
        self.recipes: set[str] = set()
        self.searched: set[str] = set()
        """The definitions that lots name. Lua needs no rules for them, but must hear of a new id."""
        self._has_counterparty = has_counterparty
        self._index = 0
        self._lots = 0
        self._new_items = 0

    def encode(self, operations: Sequence[pb.Operation]) -> list[LuaTable]:
        encoded = []
        for self._index, operation in enumerate(operations):
            kind = operation.WhichOneof("kind")
            try:
                if kind is None:
                    raise InvalidRequest(
                        "the operation is empty, or of a kind that this release does not know"
                    )
                encoded.append({"kind": kind, **getattr(self, kind)(getattr(operation, kind))})
            except Refused as refusal:
                refusal.operation = self._index
                raise
        return encoded

    def _own(self, ref: pb.ItemRef, field: str) -> LuaTable:
        return fields.item_ref(ref, field, self._index)

    def _lot(self, lot: pb.Lot, field: str, *, theirs: bool = False) -> LuaTable:
        if lot.definition:
            self.searched.add(lot.definition)
        return fields.lot(lot, field, 0 if theirs else self._index)

    def _lot_list(self, lots: Sequence[pb.Lot], field: str, *, theirs: bool = False) -> list[LuaTable]:
        self._lots += len(lots)
        if self._lots > limits.LOTS_IN_TRANSACTION:
            raise LimitExceeded(f"a transaction names at most {limits.LOTS_IN_TRANSACTION:,} lots")
        return [self._lot(lot, f"{field}[{n}]", theirs=theirs) for n, lot in enumerate(lots)]

    def _needs_counterparty(self) -> None:
        if not self._has_counterparty:
            raise InvalidRequest("this operation needs the transaction's counterparty")

    def _count_new(self, items: Sequence[pb.NewItem]) -> None:
        self._new_items += len(items)
        if self._new_items > limits.CREATED_IN_TRANSACTION:
            raise LimitExceeded(f"a transaction may create at most {limits.CREATED_IN_TRANSACTION:,} stacks")
        for item in items:
            if item.contents:
                self._count_new(item.contents)

    def add(self, op: pb.AddOperation) -> LuaTable:
        self._count_new(op.items)
        if not op.items:
            raise InvalidRequest("add needs at least one item")
        items = [fields.new_item(item, f"items[{n}]") for n, item in enumerate(op.items)]
        self.definitions.update([item["definition"] for item in fields.with_contents(items)])
        return {"items": items, "to": destination(op.to, "to", partial_allowed=True)}

    def remove(self, op: pb.RemoveOperation) -> LuaTable:
        if op.spill and op.with_contents:
            raise InvalidRequest("give with_contents or spill, not both")
        return table(
            lot=self._lot(op.lot, "lot"), with_contents=op.with_contents or None, spill=op.spill or None
        )

    def place(self, op: pb.PlaceOperation) -> LuaTable:
        return {"item": self._own(op.item, "item"), "to": fields.position(op.to, "to")}

    def swap(self, op: pb.SwapOperation) -> LuaTable:
        return {"first": self._own(op.first, "first"), "second": self._own(op.second, "second")}

    def displace(self, op: pb.DisplaceOperation) -> LuaTable:
        return {
            "held": self._own(op.held, "held"),
            "occupant": self._own(op.occupant, "occupant"),
            "to": fields.position(op.to, "to", needs_spot=True),
        }

    def merge(self, op: pb.MergeOperation) -> LuaTable:
        return table(
            source=self._own(op.source, "source"),
            target=self._own(op.target, "target"),
            at_most=fields.optional_count(op, "at_most"),
        )

    def split(self, op: pb.SplitOperation) -> LuaTable:
        return table(
            item=self._own(op.item, "item"),
            count=checks.count(op.count, "count"),
            to=fields.optional_position(op, "to"),
        )

    def expect(self, op: pb.ExpectOperation) -> LuaTable:
        condition = op.WhichOneof("condition")
        if condition is None:
            raise InvalidRequest("expect names no condition")
        if condition == "changeable":
            return {condition: self._own(op.changeable, condition)}
        if condition != "headroom":
            return {condition: self._lot(getattr(op, condition), condition)}
        room = op.headroom
        stacks = checks.integer(room.stacks, "headroom.stacks", 0, limits.ITEMS_IN_OWNER)
        size = checks.integer(room.attribute_bytes, "headroom.attribute_bytes", 0, limits.OWNER_BYTES)
        wanted = {"stacks": stacks, "attribute_bytes": size, "to": destination(room.to, "headroom.to")}
        if room.stack_bytes:
            wanted["stack_bytes"] = checks.integer(
                room.stack_bytes, "headroom.stack_bytes", 0, limits.OWNER_BYTES
            )
        if room.splits:
            wanted["splits"] = checks.integer(room.splits, "headroom.splits", 0, limits.ITEMS_IN_OWNER)
            wanted["split_bytes"] = checks.integer(
                room.split_attribute_bytes, "headroom.split_attribute_bytes", 0, limits.OWNER_BYTES
            )
        return {"headroom": wanted}

    def exchange(self, op: pb.ExchangeOperation) -> LuaTable:
        self._needs_counterparty()
        if not op.give and not op.take:
            raise InvalidRequest("exchange neither gives nor takes anything")
        return table(
            give=self._lot_list(op.give, "give"),
            take=self._lot_list(op.take, "take", theirs=True),
            give_to=destination(op.give_to, "give_to"),
            take_to=destination(op.take_to, "take_to", partial_allowed=True),
            authority=fields.choice(op.authority, _AUTHORITIES, "authority"),
            reach=fields.reach(op),
        )

    def transfer(self, op: pb.TransferOperation) -> LuaTable:
        if not op.lots:
            raise InvalidRequest("transfer needs at least one lot")
        return {"lots": self._lot_list(op.lots, "lots"), "to": destination(op.to, "to", partial_allowed=True)}

    def sort(self, op: pb.SortOperation) -> LuaTable:
        return {"container": checks.identifier(op.container, "container")}

    def update(self, op: pb.UpdateOperation) -> LuaTable:
        steps = checks.at_most(op.increments, "increments", limits.ATTRIBUTES)
        timed = op.HasField("lifetime_seconds")
        if op.move_to and not timed:
            raise InvalidRequest("move_to needs lifetime_seconds")
        return table(
            item=self._own(op.item, "item"),
            unset=checks.identifiers(op.unset, "unset", limits.ATTRIBUTES),
            set=attributes.encode(op.set, "set"),
            increments=[_increment(step, f"increments[{n}]") for n, step in enumerate(steps)],
            level=checks.integer(op.level, "level", 1, limits.LEVEL) if op.HasField("level") else None,
            bound=fields.optional(op, "bound"),
            lifetime_ms=checks.milliseconds(op.lifetime_seconds, "lifetime_seconds") if timed else None,
            drop=fields.drop_terms(op.drop, "drop") if op.HasField("drop") else None,
            move_to=optional_id(op.move_to, "move_to"),
        )

    def equip(self, op: pb.EquipOperation) -> LuaTable:
        return table(
            item=self._own(op.item, "item"),
            container=optional_id(op.container, "container"),
            slot=optional_id(op.slot, "slot"),
            evict_to=destination(op.evict_to, "evict_to"),
        )

    def unequip(self, op: pb.UnequipOperation) -> LuaTable:
        return table(
            item=self._own(op.item, "item") if op.HasField("item") else None, to=destination(op.to, "to")
        )

    def select(self, op: pb.SelectOperation) -> LuaTable:
        return table(container=optional_id(op.container, "container"), index=fields.optional(op, "index"))

    def cycle(self, op: pb.CycleOperation) -> LuaTable:
        return table(container=optional_id(op.container, "container"), backwards=op.backwards or None)

    def buy(self, op: pb.BuyOperation) -> LuaTable:
        self._needs_counterparty()
        lot = self._lot(op.lot, "lot", theirs=True)
        if "tag" in lot or "container" in lot:
            raise InvalidRequest("buy takes an item or a definition")
        return table(
            lot=lot,
            expected_price=_expected_price(op),
            pay_from=fields.container_ids(op.pay_from, "pay_from"),
            to=destination(op.to, "to"),
        )

    def sell(self, op: pb.SellOperation) -> LuaTable:
        self._needs_counterparty()
        lot = self._lot(op.lot, "lot")
        return table(lot=lot, expected_price=_expected_price(op), to=destination(op.to, "to"))

    def event(self, op: pb.EventOperation) -> LuaTable:
        name = next((name for name in EVENTS if f"{EVENT_PREFIX}{name}".lower() == op.tag.lower()), None)
        if name is None:
            raise InvalidRequest(f"tag must be {EVENT_PREFIX} and one of {', '.join(EVENTS)}")
        encoded = table(name=name.lower(), hotbar=optional_id(op.hotbar, "hotbar"))
        if name == "EquipItemActor":
            self._needs_counterparty()
            encoded |= table(item=fields.item_ref(op.item, "item", 0), reach=fields.reach(op))
        elif name == "DropItem":
            self._needs_counterparty()
            encoded["drop_to"] = destination(op.drop_to, "drop_to")
        return encoded

    def craft(self, op: pb.CraftOperation) -> LuaTable:
        self.recipes.add(checks.identifier(op.recipe, "recipe"))
        inputs = checks.at_most(op.inputs, "inputs", limits.LOTS_IN_TRANSACTION)
        return table(
            recipe=op.recipe,
            times=fields.optional_count(op, "times") or 1,
            containers=fields.container_ids(op.containers, "containers"),
            to=destination(op.to, "to"),
            inputs=[self._own(each, f"inputs[{n}]") for n, each in enumerate(inputs)] or None,
        )

    def mark_seen(self, op: pb.MarkSeenOperation) -> LuaTable:
        return {"lots": self._lot_list(op.lots, "lots")}

    def configure(self, op: pb.ConfigureOperation) -> LuaTable:
        return configure.configure(op)

    def claim(self, op: pb.ClaimOperation) -> LuaTable:
        return {}


def _increment(step: pb.Increment, field: str) -> LuaTable:
    if step.by.WhichOneof("value") not in ("integer", "number"):
        raise InvalidRequest(f"{field}.by must be an integer or a number")
    bounds = {
        bound: checks.finite(getattr(step, bound), f"{field}.{bound}")
        for bound in ("at_least", "at_most")
        if fields.optional(step, bound) is not None
    }
    attribute = checks.identifier(step.attribute, f"{field}.attribute")
    return {"attribute": attribute, "by": attributes.encode_value(step.by, f"{field}.by"), **bounds}


def _expected_price(op: pb.BuyOperation | pb.SellOperation) -> int | None:
    if not op.HasField("expected_price"):
        return None
    return checks.integer(op.expected_price, "expected_price", 0, 2**53)
