"""Checks on request fields. Each returns the value, or raises a refusal that names the field."""

import math
import re
from collections.abc import Sequence
from typing import TypeVar

from haversack import limits
from haversack.errors import InvalidRequest, LimitExceeded
from haversack.ids import is_id
from haversack.v1.ledger_pb2 import FeedRange
from haversack.v1.state_pb2 import Point

T = TypeVar("T")

DEFAULT_PAGE_SIZE = 100

# ASCII alone, because Lua and Python must agree on what ignoring case means.
_TAG = re.compile(r"[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*")


def identifier(value: str, field: str) -> str:
    if is_id(value):
        return value
    if not value:
        raise InvalidRequest(f"{field} is required")
    text(value, field, limits.ID_CHARACTERS)
    raise InvalidRequest(f"{field} may not hold braces or control characters: {value!r}")


def identifiers(values: Sequence[str], field: str, most: int) -> list[str]:
    """The ids without repeats, in order."""
    return list(dict.fromkeys(identifier(value, field) for value in at_most(values, field, most)))


def tag(value: str, field: str) -> str:
    text(value, field, limits.ID_CHARACTERS)
    if not _TAG.fullmatch(value):
        raise InvalidRequest(f"{field} must be words of A-Z, 0-9, _ or - joined by dots, not {value!r}")
    return value


def tags(values: Sequence[str], field: str) -> list[str]:
    return [tag(value, field) for value in at_most(values, field, limits.TAGS)]


def text(value: str, field: str, most_characters: int) -> str:
    if len(value) > most_characters:
        raise LimitExceeded(f"{field} has {len(value):,} characters; the limit is {most_characters:,}")
    return value


def at_most(values: Sequence[T], field: str, most: int) -> Sequence[T]:
    if len(values) > most:
        raise LimitExceeded(f"{field} has {len(values):,} entries; the limit is {most:,}")
    return values


def integer(value: int, field: str, least: int, most: int) -> int:
    if value < least:
        raise InvalidRequest(f"{field} must be at least {least}, not {value}")
    if value > most:
        raise LimitExceeded(f"{field} is {value:,}; the limit is {most:,}")
    return value


def count(value: int, field: str) -> int:
    return integer(value, field, 1, limits.STACK_COUNT)


def page_size(asked: int) -> int:
    return integer(asked, "page_size", 0, limits.PAGE_SIZE) or DEFAULT_PAGE_SIZE


def feed_range(span: FeedRange) -> FeedRange:
    if (span.resume_token and span.after_position) or span.after_position < 0:
        raise InvalidRequest("range takes a resume_token or a positive after_position, not both")
    return span


def finite(value: float, field: str) -> float:
    if not math.isfinite(value):
        raise InvalidRequest(f"{field} must be a finite number, not {value}")
    return value


def number(value: float, field: str, most: float) -> float:
    """A number from 0 to `most`."""
    if finite(value, field) < 0:
        raise InvalidRequest(f"{field} may not be negative: {value}")
    if value > most:
        raise LimitExceeded(f"{field} is {value:g}; the limit is {most:,}")
    return value


def milliseconds(seconds: float, field: str) -> int:
    """A duration in whole milliseconds. Rounding up keeps a tiny one from meaning "for ever"."""
    return math.ceil(number(seconds, field, limits.SECONDS) * 1000)


def point(value: Point, field: str) -> Point:
    for axis in ("x", "y", "z", "yaw"):
        number(abs(getattr(value, axis)), f"{field}.{axis}", limits.COORDINATE)
    return value
