"""The cases of vectors/deltas.json. Every snapshot and delta in them is the service's own."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from typing import Any, TypeVar

from vector_game import CATALOG
from vector_text import Names, layout

from haversack import Inventory, ops
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, ContainerSpec, Delta, Snapshot

OWNER = "eve"
PATIENCE_SECONDS, POLL_SECONDS = 60, 0.01
Case = dict[str, Any]
T = TypeVar("T")


class Recorder:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory

    def start(self, template: str, *setup: Operation) -> Snapshot:
        self.inventory.delete(OWNER)
        self.inventory.create(OWNER, template)
        for operation in setup:
            self.inventory.apply(OWNER, operation)
        return self.inventory.get(OWNER)

    def do(self, *operations: Operation, **options: Any) -> None:
        self.inventory.apply(OWNER, *operations, **options)

    def until(self, condition: Callable[[Snapshot], bool]) -> None:
        for _ in _in_time(repeat(None), "the owner to change"):
            if condition(self.inventory.get(OWNER)):
                return
            time.sleep(POLL_SECONDS)

    def since(self, before: Snapshot) -> tuple[list[Delta], Snapshot]:
        """What a watch that resumes from there is sent, and the owner now."""
        after = self.inventory.get(OWNER)
        watch = self.inventory.watch([OWNER], resume_tokens={OWNER: before.commit_id})
        deltas = (event.delta for event in _in_time(watch, "the deltas") if event.HasField("delta"))
        try:
            return list(islice(deltas, after.revision - before.revision)), after
        finally:
            watch.cancel()

    def case(self, name: str, before: Snapshot) -> Case:
        return _case(name, before, *self.since(before))


def _in_time(steps: Iterable[T], what: str) -> Iterator[T]:
    """Yields the steps of a wait, and raises once that has lasted too long."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    for step in steps:
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_SECONDS} s for {what}")
        yield step


def _case(name: str, before: Snapshot, deltas: list[Delta], after: Snapshot, **more: int) -> Case:
    names = Names()
    for item in (*before.items, *(item for delta in deltas for item in (*delta.added, *delta.changed))):
        names.number(item.id, item.definition)
    for commit_id in (before.commit_id, *(id_ for d in deltas for id_ in (d.parent_commit_id, d.commit_id))):
        names.number(commit_id, "commit")
    for request_id in filter(None, (delta.request_id for delta in deltas)):
        names.number(request_id, "request")
    case: Case = names.plain({"name": name, "before": before, "deltas": deltas, **more, "after": after})
    return case


def _item_cases(eve: Recorder) -> Iterator[Case]:
    before = eve.start("porter")
    eve.do(ops.add("sword", level=3, attributes={"serial": 2**53 + 1, "edge": 0.5}), note="a gift")
    yield eve.case("an added item comes with its rules", before)

    before = eve.start("porter", ops.add("ring", to=ops.cell("bag", 2, 1), attributes={"cursed": True}))
    eve.do(ops.update(before.items[0], unset="cursed"), ops.place(before.items[0], ops.cell("bag", 0, 0)))
    yield eve.case("a changed item replaces the old one, and is not merged into it", before)

    before = eve.start("porter", ops.add("potion", 2), ops.add("potion", to=ops.cell("bag", 1, 0)))
    eve.do(ops.merge(before.items[1], before.items[0]))
    yield eve.case("a merge changes one stack and removes the other", before)

    before = eve.start("porter")
    eve.do(ops.add("potion", 2))
    eve.do(ops.remove(ops.of("potion", 1)))
    eve.do(ops.remove(ops.of("potion", 1)))
    yield eve.case("deltas apply in order", before)

    before = eve.start("porter")
    eve.do(ops.add("ring", lifetime_seconds=0.001))
    eve.until(lambda now: not now.items)
    yield eve.case("an item expires", before)

    before = eve.start("porter", ops.add("ring", bound=True))
    eve.inventory.create("gaol", "porter")
    eve.do(ops.exchange(give=before.items[0], authority="server"), counterparty="gaol")
    yield eve.case("the server takes an item away", before)


def _container_cases(eve: Recorder) -> Iterator[Case]:
    before = eve.start("porter")
    eve.do(ops.add("pouch"))
    yield eve.case("a bag brings its container", before)

    before = eve.start("porter", ops.add("pouch"))
    eve.do(ops.remove(before.items[0]))
    yield eve.case("a bag takes its container with it", before)

    before = eve.start("fighter", ops.add("greatsword"))
    eve.do(ops.equip(before.items[0]))
    yield eve.case("a two-hander blocks a slot", before)

    before = eve.start("juggler", ops.add("sword"))
    eve.do(ops.select(0))
    yield eve.case("hotbar slot 0 becomes active, which differs from none", before)

    before = eve.inventory.get(OWNER)
    eve.do(ops.select(None))
    yield eve.case("a changed container replaces the old one, and is not merged into it", before)

    before = eve.start("porter")
    eve.do(ops.add_container("mail", ContainerSpec(kind=CONTAINER_KIND_LIST)))
    yield eve.case("a new container changes the owner's info", before)


def _broken_chains(eve: Recorder) -> Iterator[Case]:
    before = eve.start("porter")
    eve.do(ops.add("potion"))
    middle = eve.inventory.get(OWNER)
    eve.do(ops.add("potion"))
    (first, second), _ = eve.since(before)
    yield _case("a missed delta breaks the chain", before, [second], before, brokenAt=0)
    yield _case("a repeated delta breaks the chain", before, [first, first], middle, brokenAt=1)

    recreated = eve.start("porter")
    yield _case(
        "the next revision of another history breaks the chain", recreated, [first], recreated, brokenAt=0
    )


def _restock(eve: Recorder) -> Case:
    before = eve.start("baker")
    eve.do(ops.remove(ops.of("potion")))
    eve.until(lambda now: bool(now.items))
    return eve.case("a vendor's stock returns", before)


def _content_change(eve: Recorder) -> Case:
    before = eve.start("porter", ops.add("potion", 2))
    catalog = copy.deepcopy(CATALOG)
    catalog["items"]["potion"]["max_stack"] = 10
    eve.inventory.publish_catalog(catalog)
    eve.until(lambda now: now.revision > before.revision)
    return eve.case("new content changes the rules of an item that stays as it is", before)


def delta_vectors(inventory: Inventory) -> str:
    eve = Recorder(inventory)
    cases = [
        *_item_cases(eve),
        *_container_cases(eve),
        *_broken_chains(eve),
        _restock(eve),
        _content_change(eve),
    ]
    return layout({"cases": cases}) + "\n"
