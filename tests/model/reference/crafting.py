"""Which stacks meet a recipe's inputs, or a price in items."""

import math

from tests.model.reference import limits
from tests.model.reference.refusal import in_any_order, refuse_for, require
from tests.model.reference.selecting import search
from tests.model.reference.timing import roughly


def _suits(item, need):
    return item.definition.id == need.get("item") or (
        "tag" in need and item.definition.has_any([need["tag"]])
    )


def _preciousness(item):
    return roughly(item.expires) or math.inf, item.bound, bool(item.attributes), item.level


def _unusable(item):
    return ({"NOT_EMPTY"} if item.contents() else set()) | limits.waiting(item)


def _can_all_be_used(units, needs):
    """Whether each unit can have a need of its own, by trying every way."""
    return not units or any(
        _can_all_be_used(units[1:], needs[:index] + needs[index + 1 :])
        for index, need in enumerate(needs)
        if _suits(units[0], need) and need not in needs[:index]
    )


def choose(run, needs, times, containers, *, inputs=(), tools=()):
    """Returns pairs of a stack and how many of it are used."""
    needs = [need for need in needs for _ in range(need.get("count", 1) * times)]
    at_hand = [item for item in search(run.owner, worn_too=True) if not limits.waiting(item)]

    def leaves_the_tools(units):
        return all(
            sum(item.count for item in at_hand if _suits(item, tool))
            - sum(_suits(each, tool) for each in units if each in at_hand)
            >= tool.get("count", 1)
            for tool in tools
        )

    def look_up(ref):
        refuse_for(_unusable(run.item(ref)))
        return run.item(ref)

    named, found, _ = in_any_order(
        lambda: list(dict.fromkeys(map(look_up, inputs))),
        lambda: search(run.owner, containers),
        lambda: require(leaves_the_tools([]), "NOT_ENOUGH"),
    )
    found = sorted((item for item in found if item not in named and not _unusable(item)), key=_preciousness)
    units = []
    for item in named + found:
        while units.count(item) < item.count and (
            _can_all_be_used([*units, item], needs) and leaves_the_tools([*units, item])
        ):
            units.append(item)
    require(all(item in units for item in named), "NOT_ACCEPTED")
    require(len(units) == len(needs), "NOT_ENOUGH")
    return [(item, units.count(item)) for item in dict.fromkeys(units)]
