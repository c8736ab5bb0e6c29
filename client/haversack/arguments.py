"""Names the argument that has the wrong type, where Python or protobuf would report only what broke."""

import functools
import inspect
import numbers
import reprlib
import types
import typing
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from google.protobuf.message import Message

Function = TypeVar("Function", bound=Callable[..., Any])

_SYMPTOMS = (TypeError, AttributeError, KeyError, ValueError)
_WIDER: dict[Any, Any] = {float: numbers.Real, int: numbers.Integral}


def checked(function: Function) -> Function:
    """Wraps a function so that a failure names the argument of the wrong type. Success costs no check."""

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            return function(*args, **keywords)
        except _SYMPTOMS:
            _blame(function, args, keywords)
            raise

    @functools.wraps(function)
    async def call_async(*args: Any, **keywords: Any) -> Any:
        try:
            return await function(*args, **keywords)
        except _SYMPTOMS:
            _blame(function, args, keywords)
            raise

    return cast(Function, call_async if inspect.iscoroutinefunction(function) else call)


def _blame(function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """Raises a TypeError for the first argument that does not fit, if there is one."""
    for name, value, kind in _with_annotations(function, args, keywords):
        if misfit := _misfit(name, value, kind):
            raise TypeError(f"{function.__name__}(): {misfit}") from None


def _with_annotations(
    function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> Iterator[tuple[str, Any, Any]]:
    signature, kinds = inspect.signature(function), typing.get_type_hints(function)
    try:
        given = signature.bind(*args, **keywords).arguments
    except TypeError:
        return  # Python's own message names a missing or unknown argument.
    for name, value in given.items():
        parameter = signature.parameters[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield from ((f"{name}[{index}]", each, kinds[name]) for index, each in enumerate(value))
        elif parameter.kind is parameter.VAR_KEYWORD:
            options = typing.get_type_hints(typing.get_args(kinds[name])[0])
            yield from ((key, each, options.get(key, Any)) for key, each in value.items() if each is not None)
        else:
            yield name, value, kinds.get(name, Any)


def _misfit(name: str, value: Any, kind: Any) -> str:
    """Says how a value, or the first faulty part of it, differs from its annotation. Nothing if it fits."""
    fitting = [each for each in _alternatives(kind) if _has_the_form(value, each)]
    if not fitting:
        found = type(value).__name__ if isinstance(value, Message) else reprlib.repr(value)
        return (
            f"`{name}` must be {' or '.join(dict.fromkeys(map(_name_of, _alternatives(kind))))}, not {found}"
        )
    return min((_misfit_inside(name, value, each) for each in fitting), key=len)


def _misfit_inside(name: str, value: Any, kind: Any) -> str:
    if typing.get_origin(kind) in (None, typing.Literal) or not isinstance(value, Collection):
        return ""
    parts: Iterable[tuple[Any, Any]] = value.items() if isinstance(value, Mapping) else enumerate(value)
    misfits = (_misfit(f"{name}[{key!r}]", part, typing.get_args(kind)[-1]) for key, part in parts)
    return next(filter(None, misfits), "")


def _alternatives(kind: Any) -> tuple[Any, ...]:
    return typing.get_args(kind) if typing.get_origin(kind) in (typing.Union, types.UnionType) else (kind,)


def _has_the_form(value: Any, kind: Any) -> bool:
    origin = typing.get_origin(kind)
    if origin is typing.Literal:
        return value in typing.get_args(kind)
    if origin:
        return isinstance(value, origin) and not isinstance(value, str)
    return kind is Any or isinstance(value, _WIDER.get(kind, kind))


def _name_of(kind: Any) -> str:
    origin = typing.get_origin(kind)
    if origin is typing.Literal:
        return " or ".join(map(repr, typing.get_args(kind)))
    if origin:
        return "a mapping" if origin is Mapping else "a list"
    return "None" if kind is type(None) else str(kind.__name__)
