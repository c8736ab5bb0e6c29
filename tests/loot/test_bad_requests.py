"""Each gets a status that names its cause, and stores nothing."""

import math

import pytest

from haversack import drop_request, ops, pickup_request, scatter
from haversack.errors import ContentNotFound, InvalidRequest, LimitExceeded
from haversack.v1 import loot_pb2 as pb
from tests.loot.game import HERE

OWNER = "never-served"
CROWD = [f"{OWNER}-{n}" for n in range(101)]


def drop(at=HERE, zone=OWNER, **options):
    return lambda loot: loot.drop(zone, at, **{"table": "skeleton"} | options)


def grant(**options):
    return lambda loot: loot.grant(OWNER, **{"table": "skeleton"} | options)


def spawn(*items):
    return lambda loot: loot.spawn(OWNER, HERE, *items)


def raw(method, **fields):
    request, response_type = getattr(pb, f"{method}Request")(**fields), getattr(pb, f"{method}Response")
    return lambda loot: loot._call(method, request, response_type)


WELL_FORMED = {"zone": OWNER, "origin": {"table": "hoard"}, "scatter": scatter(HERE)}
CASES = [
    (drop(zone=""), InvalidRequest, "zone is required"),
    (drop(zone="a{b}"), InvalidRequest, "zone may not hold braces"),
    (drop(player="a\nb"), InvalidRequest, "player may not hold"),
    (drop(once_key="k" * 129), LimitExceeded, "once_key"),
    (drop(note="n" * 257), LimitExceeded, "note"),
    (drop(table="dragon"), ContentNotFound, "no table 'dragon'"),
    (drop(table=None, source="dragon"), ContentNotFound, "no source 'dragon'"),
    (drop(table=None, pool="Era.Future"), ContentNotFound, "no pool 'Era.Future'"),
    (drop(level=-1), InvalidRequest, "context.level"),
    (drop(level=10**7), LimitExceeded, "context.level"),
    (drop(tags="two words"), InvalidRequest, "context.tags"),
    (drop(quantity=-1), InvalidRequest, "context.quantity"),
    (drop(quantity=math.nan), InvalidRequest, "context.quantity"),
    (drop(quantity=250), LimitExceeded, "could make 1,001 stacks"),
    (drop(table="hoard", quantity=334), LimitExceeded, "could make 1,002 stacks"),
    (drop(luck=math.inf), InvalidRequest, "context.luck"),
    (drop(at=(math.nan, 0)), InvalidRequest, "scatter.origin.x"),
    (drop(at=scatter()), InvalidRequest, "an origin or candidates"),
    (drop(at=scatter(HERE, radius=-1)), InvalidRequest, "scatter.radius"),
    (drop(at=scatter(HERE, spacing=math.inf)), InvalidRequest, "scatter.spacing"),
    (drop(at=scatter(candidates=[HERE] * 1001)), LimitExceeded, "scatter.candidates"),
    (drop(at=pb.Scatter(origin={}, up=9)), InvalidRequest, "scatter.up"),
    (drop(terms=ops.drop_terms(lifetime_seconds=-1)), InvalidRequest, "terms.lifetime_seconds"),
    (drop(party=CROWD), LimitExceeded, "party"),
    (drop(party=CROWD[:100], personal=True, quantity=30), LimitExceeded, "the party's rolls"),
    (drop(personal=True), InvalidRequest, "need a party"),
    (drop(party=["a"], terms=ops.drop_terms(reserved_for="b")), InvalidRequest, "not both"),
    (raw("Drop", **WELL_FORMED), InvalidRequest, "request_id is required"),
    (raw("Drop", **WELL_FORMED, request_id="r", sharing=9), InvalidRequest, "sharing"),
    (raw("Roll"), InvalidRequest, "origin must name"),
    (spawn(), InvalidRequest, "items is required"),
    (spawn("unicorn"), ContentNotFound, "no item 'unicorn'"),
    (spawn(ops.new_item("bone", 0)), InvalidRequest, r"items\[0\].count"),
    (spawn(ops.new_item("ring", 10**12)), LimitExceeded, "stacks"),
    (spawn(ops.new_item("ring", attributes={"x": math.nan})), InvalidRequest, "attributes"),
    (spawn(ops.new_item("ring", at=ops.point("ground", 0, 0))), InvalidRequest, "at must be absent"),
    (grant(draws=-1), InvalidRequest, "draws"),
    (grant(operations=[ops.add("gem")]), InvalidRequest, "must be a remove, or an expect"),
    (grant(operations=[ops.remove(ops.of("gem"))]), InvalidRequest, "or give a count"),
    (grant(free=True, cost=ops.of("gem", 1)), InvalidRequest, "cost or free"),
    (grant(target="sword"), InvalidRequest, "no modifiers for the target"),
    (grant(target="sword", draws=2), InvalidRequest, "makes one draw"),
    (grant(target=ops.made_by(0)), InvalidRequest, "target.id is required"),
    (grant(draws=201), LimitExceeded, "stacks"),
    (grant(cost=ops.of("gem")), InvalidRequest, "give a count"),
    (grant(cost=ops.of("gem", -5)), InvalidRequest, r"cost\[0\].count"),
    (grant(once_key="k", once_key_seconds=math.nan), InvalidRequest, "once_key_seconds"),
    (lambda loot: loot.pickup(OWNER, "zone", "id", count=0), InvalidRequest, "count"),
    (lambda loot: loot.pickup(OWNER, "", "id"), InvalidRequest, "zone is required"),
    (lambda loot: loot.batch_drop([drop_request(OWNER, HERE, table="hoard")] * 513), LimitExceeded, "drops"),
    (lambda loot: loot.batch_pickup([pickup_request(OWNER, "z", "id")] * 513), LimitExceeded, "pickups"),
    (lambda loot: loot.roll(table="skeleton", draws=1000), LimitExceeded, "stacks"),
    (lambda loot: loot.roll(table="skeleton", tables_version=99), ContentNotFound, "no version 99"),
    (lambda loot: loot.get_odds(table="skeleton", quantity=1000), LimitExceeded, "stacks"),
    (lambda loot: loot.set_pity(OWNER, {"ring": -1}), InvalidRequest, "counters"),
    (lambda loot: loot.get_pity(""), InvalidRequest, "player is required"),
    (raw("ListRolls", owner=OWNER, page_token="+"), InvalidRequest, "page_token"),
    (raw("ListRolls", owner=OWNER, page_size=1001), LimitExceeded, "page_size"),
]


@pytest.mark.parametrize(("call", "refusal", "cause"), CASES, ids=[cause for _, _, cause in CASES])
def test_a_bad_request_is_refused_by_name(game, call, refusal, cause):
    with pytest.raises(refusal, match=cause):
        call(game.loot)
    assert not game.keys_with(OWNER)


def test_the_client_catches_a_misspelt_option_and_a_second_origin(loot):
    with pytest.raises(TypeError, match="oncekey"):
        loot.drop(OWNER, HERE, table="hoard", oncekey="rat")
    with pytest.raises(InvalidRequest, match="exactly one"):
        loot.roll(table="hoard", source="boss")
