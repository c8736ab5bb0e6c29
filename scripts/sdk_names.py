"""Checks that the SDK still takes every call that contract/sdk.txt lists. --write also updates the list."""

import dataclasses
import enum
import inspect
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Unpack, get_args, get_origin

BASELINE = Path(__file__).resolve().parent.parent / "contract" / "sdk.txt"
MODULES = ["haversack", *(f"haversack.{name}" for name in ("cursor", "errors", "events", "limits", "ops"))]

Surface = Mapping[str, list[str] | None]
"""Each public name, with its parameters if it can be called. "=" ends an optional one."""


def current_surface() -> Surface:
    names: dict[str, list[str] | None] = {}
    for module in map(import_module, MODULES):
        for name, value in _exports(module):
            names.update(_describe(f"{module.__name__}.{name}", value))
    return names


def _exports(module: ModuleType) -> Iterator[tuple[str, object]]:
    for name, value in inspect.getmembers(module):
        is_its_own = name.isupper() or getattr(value, "__module__", "") == module.__name__
        if name in getattr(module, "__all__", [name] if is_its_own and not name.startswith("_") else []):
            yield name, value


def _describe(name: str, value: object) -> Iterator[tuple[str, list[str] | None]]:
    if not inspect.isclass(value):
        yield name, parameters(value) if inspect.isfunction(value) else None
        return
    is_enum = issubclass(value, enum.Enum)
    has_constructor = not is_enum and inspect.isfunction(value.__init__)
    yield name, parameters(value.__init__, skip=1) if has_constructor else None
    members: dict[str, object] = {}
    for base in reversed([base for base in value.__mro__ if base.__module__.startswith("haversack")]):
        members |= dict.fromkeys(vars(base).get("__annotations__", ())) | dict(vars(base))
    if dataclasses.is_dataclass(value):
        members |= dict.fromkeys(field.name for field in dataclasses.fields(value))
    for member, found in members.items():
        if not member.startswith("_"):
            yield f"{name}.{member}", _method_parameters(found)


def _method_parameters(member: object) -> list[str] | None:
    """Returns the parameters that a caller gives, or None if the class's member is no method."""
    if isinstance(member, classmethod | staticmethod):
        return parameters(member.__func__, skip=1 if isinstance(member, classmethod) else 0)
    return parameters(member, skip=1) if inspect.isfunction(member) else None


def parameters(function: object, skip: int = 0) -> list[str]:
    assert callable(function)
    listed: list[str] = []
    for each in list(inspect.signature(function).parameters.values())[skip:]:
        is_options = get_origin(each.annotation) is Unpack
        if (is_options or each.kind is each.KEYWORD_ONLY) and not any("*" in earlier for earlier in listed):
            listed.append("*")
        if is_options:
            listed += [f"{option}=" for option in get_args(each.annotation)[0].__annotations__]
            continue
        stars = "*" if each.kind is each.VAR_POSITIONAL else "**" if each.kind is each.VAR_KEYWORD else ""
        listed.append(stars + each.name + ("" if each.default is each.empty else "="))
    return listed


def breaks(old: Surface, new: Surface) -> Iterator[str]:
    for name, before in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif not _takes_the_same_calls(before, new[name]):
            yield f"{_line(name, before)} has become {_line(name, new[name])}"


def _takes_the_same_calls(before: list[str] | None, after: list[str] | None) -> bool:
    if before is None or after is None:
        return before is after

    def positional(listed: list[str]) -> list[str]:
        end = next((n for n, each in enumerate(listed) if each.startswith("*")), len(listed))
        return [each.rstrip("=") for each in listed[: end + 1] if each != "*" and "**" not in each]

    return (
        positional(after)[: len(positional(before))] == positional(before)
        and all(each in after or f"{each}=" in after for each in before if each != "*")
        and all(each in before or each.endswith("=") or each.startswith("*") for each in after)
    )


def _line(name: str, parameters: list[str] | None) -> str:
    return name if parameters is None else f"{name}({', '.join(parameters)})"


def read(text: str) -> Surface:
    lines = (line.removesuffix(")").partition("(") for line in text.splitlines())
    return {name: inside.replace(",", " ").split() if is_call else None for name, is_call, inside in lines}


def main() -> None:
    frozen, current = read(BASELINE.read_text("utf-8")), current_surface()
    if broken := list(breaks(frozen, current)):
        sys.exit("\n".join(["This would break programs that use the SDK:", *broken]))
    if "--write" in sys.argv:
        BASELINE.write_text("".join(f"{_line(name, current[name])}\n" for name in sorted(current)), "utf-8")
    elif frozen != current:
        sys.exit("The SDK has grown; run `make freeze`, so that what is new is protected too.")


if __name__ == "__main__":
    main()
