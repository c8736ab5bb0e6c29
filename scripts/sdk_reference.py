"""Turns the Python SDK's signatures and docstrings into docs/sdk-reference.md."""

import inspect
import re
from collections.abc import Iterator

from sdk_names import parameters

import haversack

CLASSES = [
    "Inventory",
    "Loot",
    "Owner",
    "Mirror",
    "InventoryView",
    "Catalog",
    "Offer",
    "Cursor",
    "Credentials",
]
OPENING = """\
# Python reference

`make generate` writes this page from the SDK. [sdk.md](sdk.md) shows how the parts are used, and has the
operations, events and exceptions. Answers are [the API's messages](api.md). A parameter that ends in `=` is
optional, and those after a `*` are keywords. Each class that calls a service has an asyncio twin, such as
`AsyncInventory`.
"""


def render() -> str:
    exported = {name: getattr(haversack, name) for name in haversack.__all__ if not name.startswith("Async")}
    classes = sorted((name for name in exported if inspect.isclass(exported[name])), key=CLASSES.index)
    lines = [OPENING, " · ".join(f"[{name}](#{name.lower()})" for name in [*classes, "Functions"])]
    for name in classes:
        lines += _class(exported[name])
    lines += ["\n## Functions\n\n| Function | Returns | |\n|---|---|---|"]
    lines += [_row(name, value, skip=0) for name, value in exported.items() if inspect.isfunction(value)]
    return "\n".join(lines) + "\n"


def _class(kind: type) -> Iterator[str]:
    yield f"\n## {kind.__name__}\n\n`{kind.__name__}({', '.join(parameters(kind.__init__, skip=1))})`\n"  # type: ignore[misc]
    yield f"{inspect.getdoc(kind)}\n\n| Member | Returns | |\n|---|---|---|"
    for name, member in inspect.getmembers(kind):
        # An owner's method for an operation takes that operation's arguments, which sdk.md lists.
        is_an_operation = "<locals>" in getattr(member, "__qualname__", "")
        if not name.startswith("_") and not is_an_operation:
            if isinstance(member, property):
                yield _row(name, member.fget, skip=None)
            elif inspect.isroutine(member):
                yield _row(name, member, skip=0 if inspect.ismethod(member) else 1)


def _row(name: str, function: object, skip: int | None) -> str:
    """Describes a function without its first `skip` parameters, or with None as a property."""
    assert callable(function)
    assert function.__doc__, f"{name} needs a docstring"
    call = name if skip is None else f"{name}({', '.join(parameters(function, skip))})"
    returned = inspect.signature(function).return_annotation
    cells = [
        f"`{call}`",
        "" if returned is None else f"`{_type(returned)}`",
        " ".join(function.__doc__.split()),
    ]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _type(annotation: object) -> str:
    """Returns a type as a reader would write it, without its modules."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return (
        re.sub(r"(\w+\.)+(?=\w)|'", "", text).replace("Generator[", "Iterator[").replace(", None, None]", "]")
    )
