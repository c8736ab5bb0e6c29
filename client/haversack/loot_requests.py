"""Builds the loot service's requests from plain values. loot.proto describes each field."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict, Unpack

from haversack import values
from haversack.arguments import checked
from haversack.calls import new_request_id
from haversack.errors import InvalidRequest
from haversack.v1 import loot_pb2 as pb
from haversack.v1.operations_pb2 import DropTerms, Reach
from haversack.v1.state_pb2 import Item, Point

PointLike: TypeAlias = Point | Sequence[float]
"""A point, or its x, y and optionally z."""


class RollOptions(TypedDict, total=False):
    """What to roll (one of `table`, `source` and `pool`), and the context."""

    table: str
    source: str
    pool: str
    level: int
    tags: str | Sequence[str]
    quantity: float
    guaranteed: bool
    luck: float


class DropOptions(RollOptions, total=False):
    player: str
    party: Sequence[str]
    personal: bool
    """A roll for each member of the party, in place of one shared roll."""
    terms: DropTerms
    once_key: str
    once_key_seconds: float
    seed: int | None
    note: str
    request_id: str


class PickupOptions(TypedDict, total=False):
    count: int
    partial: bool
    to: str | Sequence[str]
    reach: Reach
    claim: int
    note: str
    request_id: str


def origin(options: Mapping[str, object]) -> pb.LootOrigin:
    named = {kind: name for kind in ("table", "source", "pool") if isinstance(name := options.get(kind), str)}
    if len(named) != 1:
        raise InvalidRequest("give exactly one of table, source and pool")
    return pb.LootOrigin(**named)


def context(options: RollOptions, time_ms: int = 0) -> pb.LootContext:
    return pb.LootContext(
        level=options.get("level", 0),
        tags=values.names(options.get("tags", ())),
        quantity=options.get("quantity"),
        guaranteed=options.get("guaranteed", False),
        luck=options.get("luck", 0),
        time_ms=time_ms,
    )


def reject_unknown(options: Iterable[str], known: type) -> None:
    """Raises TypeError for an unknown keyword, so that a misspelt `once_key` does not pass in silence."""
    if unknown := set(options) - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


@checked
def scatter(
    around: PointLike | None = None,
    *,
    radius: float | None = None,
    spacing: float | None = None,
    up: Literal["x", "y", "z"] = "z",
    candidates: Iterable[PointLike] = (),
    container: str = "",
) -> pb.Scatter:
    """Where drops land: in a circle `around` a point, or on `candidates` that the game has chosen."""
    return pb.Scatter(
        origin=None if around is None else _point(around),
        radius=radius,
        spacing=spacing,
        up=pb.UpAxis.Value(f"UP_AXIS_{up.upper()}"),
        candidates=map(_point, candidates),
        container=container,
    )


def as_scatter(at: PointLike | pb.Scatter) -> pb.Scatter:
    return at if isinstance(at, pb.Scatter) else scatter(at)


@checked
def drop_request(zone: str, at: PointLike | pb.Scatter, **options: Unpack[DropOptions]) -> pb.DropRequest:
    """A drop with its request id fixed, for `batch_drop`."""
    reject_unknown(options, DropOptions)
    return pb.DropRequest(
        zone=zone,
        request_id=options.get("request_id") or new_request_id(),
        origin=origin(options),
        context=context(options),
        scatter=as_scatter(at),
        player=options.get("player", ""),
        once_key=options.get("once_key", ""),
        once_key_seconds=options.get("once_key_seconds", 0),
        terms=options.get("terms"),
        party=values.names(options.get("party", ())),
        sharing=pb.SHARING_PERSONAL if options.get("personal") else pb.SHARING_SHARED,
        seed=options.get("seed"),
        note=options.get("note", ""),
    )


@checked
def pickup_request(
    player: str, zone: str, drop: str | Item, **options: Unpack[PickupOptions]
) -> pb.PickupRequest:
    """A pickup with its request id fixed, for `batch_pickup`."""
    reject_unknown(options, PickupOptions)
    return pb.PickupRequest(
        player=player,
        request_id=options.get("request_id") or new_request_id(),
        zone=zone,
        item_id=values.item_id(drop),
        count=options.get("count"),
        partial=options.get("partial", False),
        containers=values.names(options.get("to", ())),
        reach=options.get("reach"),
        claim=options.get("claim", 0),
        note=options.get("note", ""),
    )


def _point(point: PointLike) -> Point:
    if isinstance(point, Point):
        return point
    if len(point) not in (2, 3):
        raise InvalidRequest(f"a point has two or three coordinates, not {len(point)}")
    return Point(x=point[0], y=point[1], z=point[2] if len(point) == 3 else 0)
