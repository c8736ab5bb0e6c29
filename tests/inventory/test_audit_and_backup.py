"""The audit of one owner, and its export and import."""

import json

import msgpack
import pytest

from haversack import Inventory, Mirror, errors, ops
from haversack.v1.history_pb2 import DamageKind
from tests.helpers.world import CATALOG


@pytest.fixture
def rich(ada):
    """An owner with something of everything."""
    ada.fill("a..", "..b")
    pouch = ada.give("pouch")
    ada.give("ell", to=ops.cell(pouch.contents, 0, 0, rotation=1))
    ada.give("arrow", 30, to=ada.give("quiver").contents, attributes={"n": 2**60, "x": 0.5, "名": "é\0"})
    ada.apply(
        ops.add("greatsword", to="gear"),
        ops.add("ring", to="hotbar"),
        ops.select(0),
        ops.add("ice"),
        ops.claim(),
    )
    ada.using(once_key="for good").add("gold", 5, to="wallet")
    ada.using(once_key="for now", once_key_seconds=900).set_access(
        "stash", deposit=ops.access("members", add="bo")
    )
    return ada


class Tamperer:
    def __init__(self, deployment, holder):
        self.redis, self.ids = deployment.redis, holder.ids
        self.key = deployment.owner_key(holder.id)

    def change(self, field, where, value):
        record = msgpack.unpackb(self.redis.hget(self.key, field))
        record[where] = value
        self.redis.hset(self.key, field, msgpack.packb(record))


DAMAGE = {
    "two items on a cell": (
        "OVERLAP",
        lambda t: t.change(f"i:{t.ids['b']}", 6, {"x": 0, "y": 0, "rotation": 0}),
    ),
    "an item outside": ("OVERLAP", lambda t: t.change(f"i:{t.ids['b']}", 6, {"x": 3, "y": 1, "rotation": 0})),
    "a phantom cell": ("OCCUPANCY", lambda t: t.change("o:bag", 1, "###")),
    "a forgotten slot": ("OCCUPANCY", lambda t: t.redis.hdel(t.key, "o:gear")),
    "an unblocked hand": ("OCCUPANCY", lambda t: t.change("c:gear", "blocked", {})),
    "a wrong active slot": ("OCCUPANCY", lambda t: t.change("c:hotbar", "active", 1)),
    "a miscounted list": ("OCCUPANCY", lambda t: t.change(f"o:@{t.ids['quiver']}", "stacks", 2)),
    "a grown stack": ("BALANCE", lambda t: t.change(f"i:{t.ids['arrow']}", 1, 31)),
    "a vanished item": ("BALANCE", lambda t: t.redis.hdel(t.key, f"i:{t.ids['a']}")),
    "a lost index": ("INDEX", lambda t: t.redis.delete(f"{t.key}:index")),
    "a stray index entry": ("INDEX", lambda t: t.redis.zadd(f"{t.key}:index", {"i\0bag\0gold\0ghost": 0})),
    "a wrong item counter": ("INDEX", lambda t: t.change("owner", "items", 1)),
    "an expiry that would never run": ("INDEX", lambda t: t.change("owner", "due_at_ms", 2**50)),
    "a lost container": ("RECORD", lambda t: t.redis.hdel(t.key, f"c:@{t.ids['pouch']}")),
    "lost rules": ("RECORD", lambda t: t.redis.hdel(t.key, "d:arrow")),
    "a bag inside itself": ("RECORD", lambda t: t.change(f"i:{t.ids['pouch']}", 5, f"@{t.ids['pouch']}")),
    "garbage in a record": ("RECORD", lambda t: t.redis.hset(t.key, "i:junk", b"\xc1")),
    "garbage in the header": ("RECORD", lambda t: t.redis.hset(t.key, "owner", b"\x07")),
}


@pytest.mark.parametrize("planted", DAMAGE)
def test_the_audit_finds_planted_damage_and_the_owner_can_still_be_listed_and_erased(
    rich, inventory, shared, planted
):
    clean = inventory.audit_owner(rich.id)
    assert (list(clean.damage), dict(clean.item_revisions)) == (
        [],
        {item.id: item.revision for item in rich.view.items()},
    )
    kind, plant = DAMAGE[planted]
    plant(Tamperer(shared, rich))
    assert f"DAMAGE_KIND_{kind}" in [
        DamageKind.Name(found.kind) for found in inventory.audit_owner(rich.id).damage
    ]
    assert list(inventory.list_owners(rich.id)) == [rich.id]
    inventory.erase_owner(rich.id)
    assert list(inventory.list_owners(rich.id)) == []


def test_the_ledger_stays_exact_past_2_to_the_53(ada, inventory):
    ada.add("dust", 1, to="mail", level=2)
    heaps = [ops.new_item("dust", 10**12 - 1, level=level) for level in range(1, 17)]
    for _ in range(96):  # 9,216 heaps, where 2^53 is about 9,007.
        ada.apply(*[ops.add_items(heaps, to="stash"), ops.remove(ops.everything_in("stash"))] * 6)
    assert list(inventory.audit_owner(ada.id).damage) == []


def test_an_export_opens_whole_in_another_deployment_with_its_once_keys(rich, inventory, deployment):
    before, exported = inventory.get(rich.id), inventory.export_owner(rich.id)
    with Inventory(deployment.start("inventory").address) as other:
        other.publish_catalog({"items": {"unrelated": {}}})
        other.publish_catalog(CATALOG)
        assert other.import_owner(exported) is False
        after = other.get(rich.id)
        assert after.commit_id != before.commit_id
        after.commit_id = before.commit_id
        assert (after, list(other.audit_owner(rich.id).damage)) == (before, [])
        for key in ("for good", "for now"):
            with pytest.raises(errors.AlreadyApplied):
                other.apply(rich.id, ops.add("gold"), once_key=key)
        other.apply(rich.id, ops.remove(ops.of("gold", 5)))
        assert {entry.operation for entry in other.history(rich.id)} == {"import", "remove"}


def test_an_import_overwrites_only_when_asked_and_watchers_follow(rich, inventory):
    exported, items = inventory.export_owner(rich.id), rich.view.to_snapshot().items
    rich.apply(ops.remove(rich["pouch"], with_contents=True), ops.add("gem", to="mail"))
    latest = rich.using(once_key="since").apply(ops.claim())
    with pytest.raises(errors.OwnerExists):
        inventory.import_owner(exported)
    with Mirror(inventory, [rich.id]) as mirror:
        assert inventory.import_owner(exported, overwrite=True)
        mirror.wait_for_revision(rich.id, latest.revision + 1)
        assert (mirror[rich.id].to_snapshot().items, mirror[rich.id].info.claim) == (
            items,
            latest.results[0].claim,
        )
    assert list(inventory.audit_owner(rich.id).damage) == []
    rich.using(once_key="since").add("gold", to="wallet")


def edited(exported, edit):
    document = json.loads(exported)
    edit(document)
    return json.dumps(document)


def test_a_damaged_or_newer_export_is_refused_and_nothing_changes(rich, inventory):
    exported, before = inventory.export_owner(rich.id), inventory.get(rich.id)
    arrows = f"i:{rich.ids['arrow']}"
    for error, text in [
        (errors.InvalidContent, exported[:-20]),
        (errors.InvalidContent, "[]"),
        (errors.InvalidContent, "[" * 100_000),
        (errors.InvalidContent, edited(exported, lambda d: d["records"][arrows].__setitem__(1, 99))),
        (
            errors.InvalidContent,
            edited(exported, lambda d: d["records"]["d:arrow"]["rules"].update(width=10**9)),
        ),
        (errors.InvalidContent, edited(exported, lambda d: d.update(owner="{x}"))),
        (errors.InvalidContent, edited(exported, lambda d: d.update(once_keys={"k": "soon"}))),
        (errors.NewerFormat, edited(exported, lambda d: d.update(format=3))),
    ]:
        with pytest.raises(error):
            inventory.import_owner(text, overwrite=True)
    assert inventory.get(rich.id) == before
