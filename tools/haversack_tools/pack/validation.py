"""Checks a tree against the services' models, and says where each fault was written.

A faulty value is reported and taken out, and checking goes on, so one run finds every error.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from haversack import limits
from haversack_inventory.catalog.fitting import Fitter
from haversack_inventory.catalog.problems import problems_in, warnings_in
from haversack_inventory.catalog.schema import Catalog
from haversack_kit.content.new_items import NewItem
from haversack_kit.content.schema import ContentModel, KeyPath, Problem
from haversack_loot.tables.references import prizes_within
from haversack_loot.tables.schema import Tables
from haversack_tools.pack.conform import conform
from haversack_tools.pack.findings import Place, Report, did_you_mean, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.schema import shape_of

Model = TypeVar("Model", bound=ContentModel)

# Each suggestion compares a name with every known one, so a large pack gets only its first few.
MOST_COMPARISONS = 50_000

_EXPECTED = {
    **dict.fromkeys(["model_type", "dict_type"], "keys and values"),
    **dict.fromkeys(["list_type", "tuple_type"], "a list"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    "string_type": "text",
}


def validate(root: Node, report: Report) -> tuple[Catalog, Tables]:
    """Returns the valid parts of the catalog and the tables, and reports the rest as errors."""
    names = {name: set(section.members) for name, section in root.members.items()}
    conform(root, shape_of(), report)
    catalog, tables = sound_part(Catalog, root, report), sound_part(Tables, root, report)
    taken_out = {key for name, keys in names.items() for key in keys - root.members[name].members.keys()}

    # A damaged item may have lost its stack limit, which must not make a roll seem too large.
    damaged = {name for name, node in root.members["items"].members.items() if node.damaged}
    max_stacks = {
        name: limits.STACK_COUNT if name in damaged else item.max_stack
        for name, item in catalog.items.items()
    }
    problems = [*problems_in(catalog), *tables.problems(max_stacks), *_misfits(catalog, tables)]
    _report_problems(
        [each for each in problems if not each.unknown or each.unknown not in taken_out], root, report
    )
    knows_all_items = not (report.incomplete or damaged or taken_out)
    warn_of([*(warnings_in(catalog) if knows_all_items else ()), *tables.warnings()], root, report)
    return catalog, tables


def warn_of(problems: Iterable[Problem], root: Node, report: Report) -> None:
    for place, message in _described(problems, root):
        report.warn(place, message)


def _misfits(catalog: Catalog, tables: Tables) -> Iterator[Problem]:
    fitter = Fitter(catalog)

    @cache
    def opens_slots(table: str) -> bool:
        return table in tables.tables and any(prize.slots for prize in prizes_within(tables.tables, table))

    for path, reward in tables.rewards():
        if reward.item and reward.contents:
            fixed = {name: rule.value for name, rule in reward.attributes.items() if rule.value is not None}
            yield from fitter.problems(
                path, NewItem(item=reward.item, attributes=fixed, contents=reward.contents)
            )
        item = (
            catalog.items.get(reward.item or "")
            if reward.modifiers and opens_slots(reward.modifiers)
            else None
        )
        if item and not any(each.closed_slots for each in item.all_containers().values()):
            yield Problem((*path, "modifiers"), f"these open slots, and {reward.item!r} has no closed_slots")


def sound_part(model: type[Model], root: Node, report: Report) -> Model:
    """Returns the model of the root's sections, after reporting and taking out their faulty values."""
    while True:
        try:
            return model.model_validate({name: root.members[name].plain() for name in model.model_fields})
        except ValidationError as invalid:
            faults: dict[KeyPath, ErrorDetails] = {}
            for error in invalid.errors():
                faults.setdefault(root.follow(error["loc"])[0], error)
        parents, doomed = {}, set()
        for path, error in faults.items():
            node = root.follow(path)[1]
            if not _echoes(node, error):
                report.error(node.place, _about(path, _describe(error, path, node)))
            parents[path[:-1]] = root.follow(path[:-1])[1]
            doomed.add(node)
        for parent in parents.values():
            parent.damaged = True
            if isinstance(parent.value, dict):
                parent.value = {key: each for key, each in parent.value.items() if each not in doomed}
            else:
                parent.value = [each for each in parent.elements if each not in doomed]


def _echoes(node: Node, error: ErrorDetails) -> bool:
    return _is_damaged(node) and error["type"] in ("missing", "value_error", "too_short")


def _is_damaged(node: Node) -> bool:
    return node.damaged or any(map(_is_damaged, [*node.members.values(), *node.elements]))


def _describe(error: ErrorDetails, path: KeyPath, node: Node) -> str:
    kind, given = error["type"], error["input"]
    if kind == "missing":
        return "expected two numbers" if isinstance(node.value, list) else f"{error['loc'][-1]} is missing"
    if kind in _EXPECTED:
        return f"expected {_EXPECTED[kind]}, not {quoted(given)}"
    if kind == "value_error":
        return error["msg"].removeprefix("Value error, ")
    message = error["msg"].replace("Input should", "must", 1).replace(" after validation", "")
    if kind == "literal_error":
        choices = error["ctx"]["expected"].split("'")[1::2]
        return f"{message}, not {quoted(given)}{did_you_mean(str(given), choices)}"
    if kind == "less_than_equal" and error["ctx"]["le"] == 1 and given <= 100:
        return f"must be from 0 to 1, not {given}; for a percentage write {given}%"
    return message if isinstance(given, dict | list | tuple) else f"{message}, not {quoted(given)}"


def _report_problems(problems: Iterable[Problem], root: Node, report: Report) -> None:
    """Reports the problems, but for those that an error already reported may have caused."""
    templates_unsure = report.incomplete or _is_damaged(root.members["templates"])
    items_unsure = _is_damaged(root.members["items"])
    sure = [
        each
        for each in problems
        if not (
            (each.unknown and report.incomplete)
            or (templates_unsure and _rests_on_templates(each))
            or (items_unsure and each.path[-1] in ("contents", "modifiers"))
        )
    ]
    for place, message in _described(sure, root):
        report.error(place, message)


def _described(problems: Iterable[Problem], root: Node) -> Iterator[tuple[Place, str]]:
    comparisons = 0
    for problem in problems:
        hint = did_you_mean(problem.unknown, problem.known) if comparisons < MOST_COMPARISONS else ""
        comparisons += len(problem.known)
        yield root.follow(problem.path)[1].place, _about(problem.path, problem.message + hint)


def _rests_on_templates(problem: Problem) -> bool:
    """Whether a damaged template could cause the problem, as it could an unknown slot or container."""
    is_of_items_alone = problem.path[-1] in ("item", "vendor", "contents") or "renamed_from" in problem.path
    return problem.path[0] in ("items", "templates") and not is_of_items_alone


def _about(path: KeyPath, message: str) -> str:
    """Names the keys that lead to a fault. The place says which element of a list it is."""
    keys = ".".join(key for key in path if isinstance(key, str))
    return f"{keys}: {message}" if keys else message
