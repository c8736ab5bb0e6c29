"""Compares owners and answers, although the two sides name new items differently."""

import difflib
from collections import Counter

from haversack.v1.inventory_pb2 import Outcome
from tests.model.lifetimes import NO_SPAN


def outline(owner, known_ids, span=NO_SPAN, *, with_arrivals=False):
    """A line for each container and item, in search order, so that new items are matched by place."""

    def times(**named):
        return [f"{name}={span.relative(time)}" for name, time in named.items() if time]

    lines = [
        (
            0,
            "claim",
            owner.claim,
            owner.vendor,
            owner.binds_items,
            owner.max_weight,
            owner.frozen,
            *times(expires=owner.expires),
        )
    ]

    def visit(container, depth):
        name = container.id.replace(container.bag.id, "") if container.bag else container.id
        lines.append((depth, name, container.spec, container.active, container.configured))
        for item in container.items():
            item_id = item.id if item.id in known_ids else "new"
            traits = item.level, item.attributes, item.bound, item.unseen, item.terms.reserved_for
            traits += (
                *times(expires=item.expires, until=item.terms.reserved_until, despawns=item.terms.despawns),
            )
            if item.move:
                traits += (item.move[1], *times(moves=item.move[0]))
            arrival = item.arrival if with_arrivals else None
            lines.append((depth + 1, item_id, item.definition.id, item.count, item.spot, *traits, arrival))
            for inner in item.insides:
                visit(inner, depth + 2)

    for container in owner.containers.values():
        visit(container, 0)
    return lines


def as_text(lines):
    def show(value):
        if hasattr(value, "kind"):
            return " ".join(f"{name}={field}" for name, field in value._asdict().items() if _is_set(field))
        return str(value)

    return [
        "  " * depth + " ".join(show(value) for value in rest if _is_set(value)) for depth, *rest in lines
    ]


def _is_set(value):
    return value is not False and value not in (None, {}, (), frozenset(), ("private", frozenset()))


def check_same_state(modelled, served, known_ids, span=NO_SPAN):
    expected, actual = outline(modelled, known_ids), outline(served, known_ids, span)
    if expected != actual:
        lines = difflib.unified_diff(as_text(expected), as_text(actual), "model", "service", lineterm="")
        raise AssertionError("\n".join([f"{served.id} differs from the model", *lines]))


def check_same_message(expected, actual, complaint):
    if expected != actual:
        lines = difflib.unified_diff(str(expected).splitlines(), str(actual).splitlines(), n=6, lineterm="")
        raise AssertionError("\n".join([complaint, *lines]))


def _item_id_in(name):
    return name.removeprefix("@").partition("/")[0]


def _portions(portions, known_ids):
    def masked(name):
        return name if _item_id_in(name) in known_ids else name.replace(_item_id_in(name), "new")

    return [
        (
            masked(each.item_id),
            each.definition,
            each.count,
            masked(each.container) if each.container.startswith("@") else each.container,
        )
        for each in portions
    ]


def amounts(portions):
    counts = Counter()
    for each in portions:
        counts[each.definition] += each.count
    return counts


def summary(result, known_ids):
    """Of the model's result or the service's."""
    return {
        "landed": _portions(result.landed, known_ids),
        "given": _portions(result.given, known_ids),
        "left_over": amounts(result.left_over),
        "destroyed": amounts(result.destroyed),
        "price": result.price,
        "claim": result.claim,
    }


def without_new_ids(outcome, known_ids, span):
    """A copy in which new items are numbered as they arrived, without commit ids or claims' numbers.

    Times that were set in `span` become lifetimes.
    """
    copy = Outcome()
    copy.CopyFrom(outcome)
    deltas = [getattr(copy, name) for name in ("delta", "counterparty_delta") if copy.HasField(name)]
    numbers = {}

    def renamed(name):
        bare = _item_id_in(name)
        if not bare or bare in known_ids:
            return name
        return name.replace(bare, numbers.setdefault(bare, f"new-{len(numbers)}"))

    def renamed_container(name):
        return renamed(name) if name.startswith("@") else name

    def make_relative(message, *fields):
        for name in fields:
            time = getattr(message, name)
            if (relative := span.relative(time)) != time:
                setattr(message, name, relative.ms)

    for delta in deltas:
        make_relative(delta.info, "expires_at_ms")
        if delta.info.HasField("frozen"):
            delta.info.frozen.at_ms = 0
        delta.commit_id = ""
        if delta.info.claim:
            delta.info.claim = 1
        for items in (delta.added, delta.changed):
            items.sort(key=lambda item: item.arrival)
            for item in items:
                make_relative(item, "expires_at_ms", "reserved_until_ms", "despawns_at_ms", "moves_at_ms")
                item.containers[:] = list(map(renamed, item.containers))
                item.id, item.contents = renamed(item.id), renamed(item.contents)
                item.position.container = renamed_container(item.position.container)
        for container in delta.containers:
            container.id, container.bag = renamed_container(container.id), renamed(container.bag)
            container.blocked.update({slot: renamed(item_id) for slot, item_id in container.blocked.items()})
        delta.containers.sort(key=lambda container: container.id)
        delta.removed.sort()
        delta.removed_containers.sort()
    for result in copy.results:
        result.claim = min(result.claim, 1)
        for portion in (*result.landed, *result.left_over, *result.given, *result.destroyed):
            portion.item_id, portion.container = (
                renamed(portion.item_id),
                renamed_container(portion.container),
            )
    return copy
