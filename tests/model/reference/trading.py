"""Operations with a counterparty. Takes leave it at once; gives land there when the transaction ends."""

import math
from functools import partial

from haversack.v1 import operations_pb2 as pb
from tests.model.reference.changing import destroy, traits_in_pack
from tests.model.reference.landing import Landing, Portion, handed_over, move
from tests.model.reference.messages import optional
from tests.model.reference.refusal import in_any_order, refuse_for, require
from tests.model.reference.selecting import candidates, matches, no_objection, select, share_out


def _bound(item):
    return {"ITEM_BOUND"} if any(each.bound for each in (item, *item.contents())) else set()


class Permission:
    """What one exchange may touch."""

    def __init__(self, run, op):
        self.actor, self.other = run.owner, run.other
        self.by_server = op.authority == pb.AUTHORITY_SERVER
        self.on_own_word = op.authority == pb.AUTHORITY_UNSPECIFIED
        self.is_at_stock = self.other.vendor and not self.by_server
        self.reach = optional(op, "reach")

    def closed(self, direction, container):
        rule = getattr(container.outwards()[-1].spec, direction)
        return {"ACCESS_DENIED"} if self.on_own_word and not rule.admits(self.actor.id) else set()

    def against_giving(self, item):
        return set() if self.by_server else _bound(item)

    def against_taking(self, item):
        reasons = self.against_giving(item)
        drop = next((each.bag for each in reversed(item.home.outwards()) if each.bag), item)
        if self.on_own_word and drop.terms.exclude(self.actor.id, self.other.now_ms):
            reasons.add("RESERVED")
        if self.reach and drop.home.kind == "ground":
            origin = self.reach.origin
            if math.dist(drop.spot[:3], (origin.x, origin.y, origin.z)) > self.reach.distance:
                reasons.add("OUT_OF_REACH")
        return reasons


def _still_there(run, lot, *, barred, closed=no_objection):
    """What the lot matched in the counterparty when the transaction began, less what has been taken."""
    found = candidates(run.other_at_start, lot, barred=barred, closed=closed)
    left = {item.id: item for item in run.other.items()}
    items = [left[item.id] for item in found if item.id in left]
    require(items or not lot.HasField("item"), "ITEM_NOT_FOUND")
    return share_out(lot, items)


def exchange(run, op):
    permission, result = Permission(run, op), run.result
    run.is_server_act |= permission.by_server
    parcels = [
        handed_over(item.take(count), run.other)
        for lot in op.give
        for item, count in select(run.owner, lot, run.results, barred=permission.against_giving)
    ]
    run.owner.empty_idle_hands()
    for lot in op.take:
        closed = partial(permission.closed, "withdraw")
        _, portions = in_any_order(
            partial(require, not permission.is_at_stock, "ACCESS_DENIED"),
            partial(_still_there, run, lot, barred=permission.against_taking, closed=closed),
        )
        for item, count in portions:
            if left := move(item, count, run.landing(op.take_to), between_owners=True):
                result.left_over.append(Portion.of(item, left))

    def deliver():
        theirs = Landing(run.other, op.give_to, result.given, closed=partial(permission.closed, "deposit"))
        for parcel in parcels:
            theirs.land(parcel)

    if parcels:
        run.at_the_end(deliver)


def _price_list(run):
    require(run.other.vendor, "NOT_TRADED")
    return run.content.vendors[run.other.vendor]


def _charge(run, op, total):
    require(optional(op, "expected_price") in (None, total), "PRICE_CHANGED")
    run.result.price = total


def _offer(run, name):
    offer = _price_list(run)["offers"].get(name, {})
    require("buy_price" in offer, "NOT_TRADED")
    return offer


def _on_show(run, lot):
    [item] = matches(run.other_at_start, lot)
    in_any_order(lambda: _offer(run, item.definition.id), lambda: refuse_for(_bound(item)))
    return item


def _may_be_copied(run, item):
    templates = (each for each in run.content.templates.values() if each.get("vendor") == run.other.vendor)
    starting = [
        each
        for template in templates
        for each in template.get("items", ())
        if each["item"] == item.definition.id
    ]
    models = [traits_in_pack(each) for each in ({}, *starting)]
    return item.definition.id not in run.other_at_start.received or any(
        (model["level"], model["attributes"]) == (item.level, item.attributes) for model in models
    )


def buy(run, op):
    vendor = _price_list(run)
    on_show = _on_show(run, op.lot) if op.lot.HasField("item") else None
    name = on_show.definition.id if on_show else op.lot.definition
    offer = _offer(run, name)
    lot = pb.Lot()
    lot.CopyFrom(op.lot)
    if not on_show:
        lot.count = op.lot.count or 1
    is_created = offer.get("endless") and (not on_show or _may_be_copied(run, on_show))
    goods = [] if is_created else _still_there(run, lot, barred=_bound)
    total = lot.count or (on_show.count if is_created else goods[0][1])
    _charge(run, op, offer["buy_price"] * total)
    if run.result.price:
        currency = offer.get("currency", vendor["currency"])
        destroy(run, pb.Lot(definition=currency, count=run.result.price, containers=op.pay_from))
    landing = run.landing(op.to)
    for item, count in goods:
        move(item, count, landing, between_owners=True)
    if is_created:
        traits = {"level": on_show.level, "attributes": on_show.attributes} if on_show else {}
        landing.create(run.content.definitions[name], total, **traits)


def sell(run, op):
    vendor, result = _price_list(run), run.result
    offers = vendor["offers"]

    def is_bought(item):
        return "sell_price" in offers.get(item.definition.id, {})

    def unsaleable(item):
        reasons = _bound(item) | ({"NOT_EMPTY"} if item.contents() else set())
        return reasons | (set() if is_bought(item) or op.lot.definition else {"NOT_TRADED"})

    goods = [item.take(count) for item, count in select(run.owner, op.lot, run.results, barred=unsaleable)]
    require(all(map(is_bought, goods)), "NOT_TRADED")
    _charge(run, op, sum(offers[item.definition.id]["sell_price"] * item.count for item in goods))
    if result.price:
        run.landing(op.to).create(run.content.definitions[vendor["currency"]], result.price)

    def restock():
        shelves = Landing(run.other, pb.Destination(on_no_room=pb.NO_ROOM_POLICY_PARTIAL), result.given)
        for item in goods:
            is_stocked = vendor.get("resells") and not offers[item.definition.id].get("endless")
            if left := shelves.land(handed_over(item, run.other)) if is_stocked else item.count:
                result.destroyed.append(Portion.of(item, left))

    run.at_the_end(restock)
