"""Creates owners, and runs a transaction on copies of them."""

import re
from contextlib import contextmanager

from google.protobuf import text_format

from haversack.v1 import operations_pb2 as pb
from tests.model.reference import arranging, changing, placing, trading, wearing
from tests.model.reference.content import thousandths
from tests.model.reference.landing import Landing, Result
from tests.model.reference.messages import optional
from tests.model.reference.refusal import Refusal, in_any_order, require
from tests.model.reference.selecting import resolve
from tests.model.reference.state import Container, Owner, Spec

OPERATIONS = {
    rule.__name__: rule
    for rule in (
        *(arranging.place, arranging.swap, arranging.displace, arranging.merge, arranging.split),
        *(arranging.transfer, arranging.sort, trading.exchange, trading.buy, trading.sell),
        *(wearing.equip, wearing.unequip, wearing.select, wearing.cycle, wearing.event),
        *(changing.add, changing.remove, changing.craft, changing.update, changing.mark_seen),
        *(changing.expect, changing.claim, changing.configure),
    )
}


def create(content, owner_id, template_name):
    template = content.templates[template_name]
    entries = template["containers"] | {"overflow": {"kind": "list"}}
    containers = {name: Container(name, Spec.from_pack(entry)) for name, entry in entries.items()}
    owner = Owner(owner_id, containers, template.get("vendor", ""), template.get("binds_items", False))
    owner.max_weight = thousandths(template.get("max_weight", 0))
    for entry in template.get("items", ()):
        named = [entry["container"]] if "container" in entry else []
        landing = Landing(owner, pb.Destination(containers=named, on_no_room=pb.NO_ROOM_POLICY_OVERFLOW), [])
        landing.create(content, changing.new_item_in_pack(entry))
    owner = trading.begin_period(content, owner)
    for item in owner.items():
        item.unseen = False
    return owner


class Run:
    """One transaction under way. `owner` and `other` are copies, so a refusal leaves the originals alone."""

    def __init__(self, content, owner, other, claims=()):
        self.content = content
        self.owner = owner.copy()
        self.other = other and other.copy()
        self.other_at_start = other
        self.results = []
        self.is_server_act = False
        self.stacks_at_start = len(owner.items())
        self._deliveries = []
        self._claims = iter(claims)

    @property
    def result(self):
        return self.results[-1]

    def item(self, ref):
        return resolve(self.owner, ref, self.results)

    def landing(self, to):
        return Landing(self.owner, to, self.result.landed)

    def next_claim(self, latest):
        """The number that the service chose, provided that it is higher."""
        return max(next(self._claims, 0), latest + 1)

    def at_the_end(self, delivery):
        self._deliveries.append((len(self.results) - 1, delivery))

    def _with_ids(self, operation):
        """Spells out the containers that are named by the operation that made their item."""

        def id_of(match):
            return f"@{self.item(pb.ItemRef(made_by=int(match[1]))).id}"

        text = text_format.MessageToString(operation) if b"@#" in operation.SerializeToString() else ""
        return text_format.Parse(re.sub(r"@#(\d+)", id_of, text), pb.Operation()) if text else operation

    def perform(self, operations):
        with _as_one_step(self.other):
            for index, operation in enumerate(operations):
                kind = operation.WhichOneof("kind")
                self.results.append(Result())
                with _blaming(index), _as_one_step(self.owner):
                    OPERATIONS[kind](self, getattr(self._with_ids(operation), kind))
            if self.other:
                self.other.empty_idle_hands()
            for index, delivery in self._deliveries:
                with _blaming(index):
                    delivery()
        for owner in filter(None, (self.owner, self.other)):
            owner.received &= {item.definition.id for item in owner.items()}
        return self


@contextmanager
def _blaming(index):
    try:
        yield
    except Refusal as refusal:
        refusal.operation = index
        raise


@contextmanager
def _as_one_step(owner):
    """Weight limits go by the start of an operation, and hotbars by its end."""
    if owner is None:
        yield
        return
    for container in owner.all_containers():
        container.load_found = container.load() if container.spec.max_weight else 0
        container.units_found = container.units()
    owner.load_found = owner.load() if owner.max_weight else 0
    yield
    owner.empty_idle_hands()
    for item in owner.items_in_hand():
        item.bound |= item.definition.binds == "equip"


def _is_stopped_by_a_freeze(operation, owner, other):
    kind, update = operation.WhichOneof("kind"), operation.update
    is_trade = kind in ("exchange", "buy", "sell") or operation.event.tag.endswith(
        ("DropItem", "EquipItemActor")
    )
    if is_trade:
        return operation.exchange.authority != pb.AUTHORITY_SERVER and (owner.frozen or other.frozen)
    ends_something = operation.configure.lifetime_seconds or (update.lifetime_seconds and not update.move_to)
    return owner.frozen and (
        kind in ("add", "remove", "craft") or operation.expect.HasField("headroom") or ends_something
    )


def apply(content, transaction, owner, other=None, *, claims):
    """The finished `Run`, or else it raises a `Refusal`."""
    require(transaction.once_key not in owner.once_keys, "ALREADY_APPLIED")
    in_any_order(
        lambda: require(transaction.claim in (0, owner.claim), "STALE_CLAIM"),
        lambda: require(
            optional(transaction, "expected_revision") in (None, owner.revision), "REVISION_MISMATCH"
        ),
    )
    for operation in () if transaction.server_act else transaction.operations:
        require(not _is_stopped_by_a_freeze(operation, owner, other), "OWNER_FROZEN")
    run = Run(content, owner, other, claims)
    run.is_server_act = transaction.server_act
    return run.perform(transaction.operations)


def after_a_move(owner, item_id, target):
    """Returns the owner once an item's time to move has come."""
    owner = owner.copy()
    item, container = resolve(owner, pb.ItemRef(id=item_id)), owner.containers[target]
    item.move = ()
    with _as_one_step(owner):
        if item.home is not container:
            item.lift()
            spot, reasons = placing.objections(item, container, None)
            if reasons or container.kind == "ground":
                container, spot = owner.containers["overflow"], None
            placing.put(item, container, spot)
    return owner
