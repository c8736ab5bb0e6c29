"""Operations with a counterparty. Takes leave it at once; gives land there when the transaction ends."""

import math
from functools import partial

from haversack import ops
from haversack.v1 import operations_pb2 as pb
from tests.model.reference import crafting, limits
from tests.model.reference.changing import destroy, new_item_in_pack, use_up
from tests.model.reference.landing import Landing, Portion, handed_over, move
from tests.model.reference.messages import attributes_of, optional
from tests.model.reference.refusal import in_any_order, refuse_for, require
from tests.model.reference.selecting import candidates, matches, no_objection, select, share_out


def _bound(item):
    return {"ITEM_BOUND"} if any(each.bound for each in (item, *item.contents())) else set()


def _kept(item):
    return _bound(item) | limits.waiting(item)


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
        return set() if self.by_server else _kept(item)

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
    require("buy_price" in offer or "price" in offer, "NOT_TRADED")
    return offer


def _on_show(run, lot):
    [item] = matches(run.other_at_start, lot)
    in_any_order(lambda: _offer(run, item.definition.id), lambda: refuse_for(_kept(item)))
    return item


def _may_be_copied(run, item):
    templates = (each for each in run.content.templates.values() if each.get("vendor") == run.other.vendor)
    starting = [
        each
        for template in templates
        for each in template.get("items", ())
        if each["item"] == item.definition.id
    ]
    models = [new_item_in_pack(each) for each in ({"item": item.definition.id}, *starting)]
    return item.definition.id not in run.other_at_start.received or any(
        (model.level or 1, attributes_of(model.attributes)) == (item.level, item.attributes)
        for model in models
    )


def _count_purchase(run, name, offer, count):
    if "limit" in offer:
        bought = sum(each == name for each, _ in run.owner.bought)
        require(bought + count <= offer["limit"]["count"], "LIMIT_REACHED")
        run.owner.bought |= {(name, bought + number) for number in range(count)}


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
    require(not on_show or any(each.id == on_show.id for each in run.other.items()), "ITEM_NOT_FOUND")
    total = lot.count or on_show.count
    goods, _ = in_any_order(
        lambda: [] if is_created else _still_there(run, lot, barred=_kept),
        lambda: _count_purchase(run, name, offer, total),
    )
    priced = [(on_show, total, offer)] if is_created else [(item, count, offer) for item, count in goods]
    inside = [
        (inner, inner.count, vendor["offers"][inner.definition.id])
        for item, _ in goods
        for inner in item.contents()
        if inner.definition.id in vendor["offers"]
    ]
    for item, count, each in inside:
        _count_purchase(run, item.definition.id, each, count)
    prices = (
        math.ceil(_scaled(each.get("buy_price", each.get(otherwise, 0)), each, item)) * count
        for lines, otherwise in ((priced, "buy_price"), (inside, "sell_price"))
        for item, count, each in lines
    )
    _charge(run, op, sum(prices))
    if run.result.price:
        currency = offer.get("currency", vendor["currency"])
        destroy(run, pb.Lot(definition=currency, count=run.result.price, containers=op.pay_from))
    for _, count, each in [(None, total, offer), *inside]:
        if "price" in each:
            use_up(run, crafting.choose(run, each["price"], count, op.pay_from))
    for item, count in goods:
        move(item, count, run.landing(op.to), between_owners=True)
    if is_created:
        new = new_item_in_pack({"item": name, "contents": offer.get("contents", ())}, total)
        if on_show:
            plain = {attribute: value for attribute, (_, value) in on_show.attributes.items()}
            new.MergeFrom(ops.new_item(name, total, level=on_show.level, attributes=plain))
        run.landing(op.to).create(run.content, new)


def begin_period(content, owner):
    """Returns the owner once every period has ended: its purchases are forgotten, and its stock is back."""
    owner, offers = owner.copy(), content.vendors["shop"]["offers"]
    owner.bought = frozenset(each for each in owner.bought if "per_seconds" not in offers[each[0]]["limit"])
    for name, offer in offers.items():
        if "restock" in offer and owner.vendor and not owner.frozen:
            missing = offer["restock"]["count"] - owner.count_owned(content.definitions[name])
            if missing > 0:
                new = new_item_in_pack({"item": name, "contents": offer.get("contents", ())}, missing)
                held = owner.items()
                Landing(owner, pb.Destination(on_no_room=pb.NO_ROOM_POLICY_PARTIAL), []).create(content, new)
                for item in set(owner.items()).difference(held):
                    item.unseen = False
    return owner


def _scaled(price, offer, item):
    scaling = offer.get("scales_with")
    kind, value = item.attributes.get(scaling["attribute"], (None, 0)) if scaling and item else (None, 0)
    return price * min(max(value / scaling["full"], 0), 1) if kind in (int, float) else price


def _is_in_use(item):
    is_in_hand = item.home.kind == "hotbar" and item.home.active == item.spot
    return (
        is_in_hand or item.home.is_worn or any(each.bag and each.spec.slots for each in item.home.outwards())
    )


def sell(run, op):
    vendor, result, lot = _price_list(run), run.result, op.lot
    offers = vendor["offers"]

    def is_bought(item):
        return "sell_price" in offers.get(item.definition.id, {})

    def unsaleable(item):
        reasons = {"NOT_EMPTY"} if len(item.parts()) < len(item.contents()) else set()
        unwanted = [each for each in (item, *item.contents()) if not is_bought(each)]
        if unwanted and unwanted[0].definition.id != lot.definition:
            reasons.add("NOT_TRADED")
        if lot.HasField("item"):
            return reasons | limits.waiting(item)
        return reasons | _kept(item) | ({"IN_USE"} if _is_in_use(item) and not lot.container else set())

    def check_it_is_bought():
        require(all(map(is_bought, candidates(run.owner, lot, run.results, barred=unsaleable))), "NOT_TRADED")

    portions, _ = in_any_order(
        partial(select, run.owner, lot, run.results, barred=unsaleable), check_it_is_bought
    )
    goods = [item.take(count) for item, count in portions]
    priced = [(each, offers[each.definition.id]) for item in goods for each in (item, *item.parts())]
    _charge(
        run,
        op,
        sum(math.floor(_scaled(offer["sell_price"], offer, each)) * each.count for each, offer in priced),
    )
    if result.price:
        run.landing(op.to).create(run.content, ops.new_item(vendor["currency"], result.price))

    def restock():
        shelves = Landing(run.other, pb.Destination(on_no_room=pb.NO_ROOM_POLICY_PARTIAL), result.given)
        for item in goods:
            is_stocked = vendor.get("resells") and not (
                offers[item.definition.id].get("endless") or _bound(item)
            )
            if left := shelves.land(handed_over(item, run.other)) if is_stocked else item.count:
                result.destroyed += [Portion.of(item, left), *map(Portion.of, item.contents())]

    run.at_the_end(restock)
