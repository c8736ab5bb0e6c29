"""Checks a Drop, a Spawn or a Grant, and brings the three into one form."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from haversack import limits
from haversack.errors import InvalidRequest
from haversack.v1 import loot_pb2 as pb
from haversack.v1.operations_pb2 import DropTerms, Lot, NewItem
from haversack_kit import checks
from haversack_kit.content import attributes
from haversack_loot.messages import LATEST_TIME_MS, Subject, read_draws, read_subject

Request = pb.DropRequest | pb.SpawnRequest | pb.GrantRequest

# Beside what comes first, a delivery has a guard and the operation that adds the loot, and two for a target.
MOST_BEFORE_THE_GUARD = limits.OPERATIONS_IN_TRANSACTION - 2
OPERATIONS_IN_GRANT = 100

_NO_GRANT = pb.GrantRequest()
_UP_AXES = frozenset(pb.UpAxis.values())
_SHARED = (pb.SHARING_UNSPECIFIED, pb.SHARING_SHARED)


class Share(NamedTuple):
    """One roll of an order."""

    player: str
    terms: DropTerms | None = None


@dataclasses.dataclass(slots=True)
class Order:
    request: Request
    kind: pb.RollKind.ValueType
    receiver: str
    shares: Sequence[Share]
    subject: Subject | None = None
    """None for a Spawn."""
    seed: int | None = None
    draws: int = 1
    request_id: str = dataclasses.field(init=False)
    once_key: str = dataclasses.field(init=False)
    once_ms: int = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        request = self.request
        self.request_id = checks.identifier(request.request_id, "request_id")
        checks.text(request.note, "note", limits.NOTE_CHARACTERS)
        if player := request.player:
            checks.identifier(player, "player")
        self.once_key = request.once_key and checks.identifier(request.once_key, "once_key")
        seconds = request.once_key_seconds
        self.once_ms = checks.milliseconds(seconds, "once_key_seconds") if seconds else 0

    @property
    def grant(self) -> pb.GrantRequest:
        """The request if it is a Grant, and otherwise an empty one."""
        return self.request if isinstance(self.request, pb.GrantRequest) else _NO_GRANT


def drop_order(request: pb.DropRequest) -> Order:
    order = Order(
        request,
        pb.ROLL_KIND_DROP,
        checks.identifier(request.zone, "zone"),
        _party_shares(request),
        subject=_subject(request),
        seed=request.seed if request.HasField("seed") else None,
    )
    _check_scatter(request.scatter)
    return order


def spawn_order(request: pb.SpawnRequest) -> Order:
    if not request.items:
        raise InvalidRequest("items is required")
    for index, item in enumerate(checks.at_most(request.items, "items", limits.STACKS_IN_ROLL)):
        _check_new_item(item, f"items[{index}]")
        if item.HasField("at"):
            raise InvalidRequest(
                f"items[{index}].at must be absent: give the place as a candidate of the scatter"
            )
    order = Order(
        request,
        pb.ROLL_KIND_SPAWN,
        checks.identifier(request.zone, "zone"),
        [Share(request.player, _terms(request.terms))],
    )
    _check_scatter(request.scatter)
    return order


def grant_order(request: pb.GrantRequest) -> Order:
    for index, operation in enumerate(checks.at_most(request.operations, "operations", OPERATIONS_IN_GRANT)):
        if operation.HasField("remove"):
            _check_price(operation.remove.lot, f"operations[{index}].remove.lot")
        elif operation.expect.WhichOneof("condition") not in ("holds", "lacks"):
            raise InvalidRequest(f"operations[{index}] must be a remove, or an expect with holds or lacks")
    most = MOST_BEFORE_THE_GUARD - len(request.operations) - 2 * request.HasField("target")
    for index, lot in enumerate(checks.at_most(request.cost, "cost", most)):
        _check_price(lot, f"cost[{index}]")
    if request.free and request.cost:
        raise InvalidRequest("give cost or free, not both")
    if request.HasField("target"):
        checks.identifier(request.target.id, "target.id")
        if request.draws > 1:
            raise InvalidRequest("a grant with a target makes one draw, since the first could destroy it")
    checks.integer(request.shown_at_ms, "shown_at_ms", 0, LATEST_TIME_MS)
    checks.identifiers(request.containers, "containers", limits.CONTAINERS_IN_OWNER)
    return Order(
        request,
        pb.ROLL_KIND_GRANT,
        checks.identifier(request.owner, "owner"),
        [Share(request.player or request.owner)],
        subject=_subject(request),
        seed=request.seed if request.HasField("seed") else None,
        draws=read_draws(request.draws),
    )


def order_from_bytes(kind: int, request: bytes) -> Order:
    if kind == pb.ROLL_KIND_DROP:
        return drop_order(pb.DropRequest.FromString(request))
    if kind == pb.ROLL_KIND_SPAWN:
        return spawn_order(pb.SpawnRequest.FromString(request))
    return grant_order(pb.GrantRequest.FromString(request))


def _subject(request: pb.DropRequest | pb.GrantRequest) -> Subject:
    if request.context.time_ms:
        raise InvalidRequest("context.time_ms is for Roll and GetOdds: a roll with effects happens now")
    return read_subject(request.origin, request.context)


def _party_shares(request: pb.DropRequest) -> list[Share]:
    if not (request.party or request.HasField("terms")) and request.sharing in _SHARED:
        return [Share(request.player)]
    terms = _terms(request.terms)
    party = checks.identifiers(request.party, "party", limits.RESERVED_FOR)
    if request.sharing not in pb.Sharing.values():
        raise InvalidRequest(f"sharing has no value {request.sharing}")
    if party and terms.reserved_for:
        raise InvalidRequest("give party or terms.reserved_for, not both")

    def reserved_for(*players: str) -> DropTerms:
        reserved = DropTerms(reserved_for=players)
        reserved.MergeFrom(terms)
        return reserved

    if request.sharing != pb.SHARING_PERSONAL:
        return [Share(request.player, reserved_for(*party))]
    if not party:
        raise InvalidRequest("personal rolls need a party")
    return [Share(member, reserved_for(member)) for member in party]


def _terms(terms: DropTerms) -> DropTerms:
    checks.identifiers(terms.reserved_for, "terms.reserved_for", limits.RESERVED_FOR)
    checks.milliseconds(terms.reserved_seconds, "terms.reserved_seconds")
    checks.milliseconds(terms.lifetime_seconds, "terms.lifetime_seconds")
    return terms


def _check_scatter(scatter: pb.Scatter) -> None:
    if not (scatter.HasField("origin") or scatter.candidates):
        raise InvalidRequest("scatter needs an origin or candidates")
    checks.point(scatter.origin, "scatter.origin")
    candidates = checks.at_most(scatter.candidates, "scatter.candidates", limits.SCATTER_CANDIDATES)
    for index, point in enumerate(candidates):
        checks.point(point, f"scatter.candidates[{index}]")
    checks.number(scatter.radius, "scatter.radius", limits.COORDINATE)
    checks.number(scatter.spacing, "scatter.spacing", limits.COORDINATE)
    if scatter.up not in _UP_AXES:
        raise InvalidRequest(f"scatter.up has no value {scatter.up}")
    if scatter.container:
        checks.identifier(scatter.container, "scatter.container")


def _check_new_item(item: NewItem, field: str) -> None:
    checks.identifier(item.definition, f"{field}.definition")
    if item.HasField("count"):
        checks.count(item.count, f"{field}.count")
    checks.integer(item.level, f"{field}.level", 0, limits.LEVEL)
    checks.milliseconds(item.lifetime_seconds, f"{field}.lifetime_seconds")
    attributes.encode(item.attributes, f"{field}.attributes")
    for index, inner in enumerate(checks.at_most(item.contents, f"{field}.contents", limits.STACKS_IN_ROLL)):
        _check_new_item(inner, f"{field}.contents[{index}]")


def _check_price(lot: Lot, field: str) -> None:
    """A search without a count matches nothing in an empty wallet, and would make the draw free."""
    selector = lot.WhichOneof("selector")
    if selector is None or not (selector == "item" or lot.HasField("count")):
        raise InvalidRequest(f"{field} must name one item, or give a count")
    if lot.HasField("count"):
        checks.count(lot.count, f"{field}.count")
    if selector != "item":
        checks.identifier(getattr(lot, selector), f"{field}.{selector}")
    checks.identifiers(lot.containers, f"{field}.containers", limits.CONTAINERS_IN_OWNER)
