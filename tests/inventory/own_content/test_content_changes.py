"""Publishing catalogs, and refitting owners to them. A content change never destroys what a player owns."""

import copy
import json
import secrets

import msgpack
import pytest

from haversack import Inventory, Mirror, errors, limits, ops
from haversack.v1.state_pb2 import CAUSE_REFIT, Position
from tests.helpers.holder import Holder
from tests.helpers.world import CATALOG, ITEMS


def test_versions_only_rise_and_stay_as_they_were(client, publish):
    first = client.get_catalog()
    assert not client.publish_catalog(CATALOG, replaces_version=0).changed
    assert publish({"arrow": {"properties": {"icon": "arrow.png"}}}).version == first.version + 1
    with pytest.raises(errors.VersionConflict):
        client.publish_catalog(CATALOG, replaces_version=first.version)
    assert client.get_catalog().items["arrow"]["properties"] == {"icon": "arrow.png"}
    assert client.get_catalog(first.version) == first
    assert client.publish_catalog(CATALOG, replaces_version=first.version + 1).version == first.version + 2
    with pytest.raises(errors.ContentNotFound):
        client.get_catalog(first.version + 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "Invalid JSON"),
        ('{"items": {"a": {"size": [0, 1]}}}', "items.a.size.0"),
        ('{"items": {"a": {"max_stak": 5}}}', "items.a.max_stak"),
        ('{"items": {"{a}": {}}}', "braces"),
        ('{"templates": {"t": {"items": [{"item": "ghost"}]}}}', "there is no item 'ghost'"),
        ("[" * 100_000, "Invalid JSON"),
    ],
    ids=range(6),
)
def test_a_bad_catalog_is_refused_by_name_and_changes_nothing(client, text, cause):
    before = client.get_catalog()
    with pytest.raises(errors.InvalidContent, match=cause):
        client.publish_catalog(text)
    assert client.get_catalog() == before


@pytest.mark.parametrize(
    ("spare_bytes", "cause"), [(-1, "the content is larger"), (0, "normalised, the content passes")]
)
def test_a_catalog_past_the_size_limit_is_refused_as_sent_or_once_its_defaults_are_in(
    client, spare_bytes, cause
):
    frame = json.dumps({"items": {"tome": {"properties": {"lore": "LORE"}}}})
    lore = "x" * (limits.CONTENT_BYTES - spare_bytes - len(frame) + len("LORE"))
    before = client.get_catalog()
    with pytest.raises(errors.LimitExceeded, match=cause):
        client.publish_catalog(frame.replace("LORE", lore))
    assert client.get_catalog() == before


def test_another_replica_can_use_a_new_item_at_once_and_meets_a_refitted_owner(ada, publish, replicas):
    publish({"comet": {}})
    replicas[1].apply(ada.id, ops.add("comet"))
    publish({"comet": {"name": "Halley"}})
    assert ada.view.definitions["comet"].name == replicas[1].get(ada.id).definitions["comet"].name == "Halley"


def test_an_item_whose_definition_is_removed_is_kept_and_can_be_moved_and_removed(ada, client, publish):
    ada.give("tee")
    publish({"tee": None})
    assert client.get_catalog().items["tee"]["retired"]
    ada.place(ada["tee"], ops.cell("stash", 0, 0))
    assert ada.picture("stash")[:2] == ["ttt.", ".t.."]
    ada.remove(ada["tee"])
    assert ada.stacks() == []


def test_a_stack_above_a_lowered_limit_stays_whole_takes_no_more_and_can_be_split(ada, publish):
    ada.give("arrow", 80)
    publish({"arrow": {"max_stack": 50}})
    ada.refuses(errors.StackFull, ops.merge(ada.give("arrow", name="new"), ada["arrow"]))
    ada.transfer(ada["arrow"], "stash")
    ada.split(ada["arrow"], 30)
    assert (ada.counts("bag"), ada.counts("stash")) == ([1], [50, 30])


def test_an_item_that_grows_moves_and_its_neighbours_stay(ada, publish):
    ada.fill("gab..", "gcd..", g="dagger")
    publish({"dagger": {"size": [2, 2]}})
    assert ada.picture() == [".abgg", ".cdgg"]
    publish({"dagger": {"size": [3, 2]}})
    assert (ada.picture(), ada["g"].position.container) == ([".ab..", ".cd.."], "overflow")


def test_template_changes_apply_except_to_configured_containers(ada, publish):
    ada.fill("..a")
    ada.give("ring", to=ops.cell("stash", 3, 3))
    ada.give("gold", 5, to="wallet")
    ada.give("sword", to="gear")
    ada.give("dagger", to="hotbar")
    ada.select(0)
    publish(
        {"sword": {"tags": []}},
        {
            "bag": {"size": [1, 1]},
            "stash": {"size": [2, 1]},
            "wallet": None,
            "hotbar": {"kind": "list"},
            "vault": {},
        },
    )
    assert (ada.picture(), ada.picture("stash"), ada.stacks("overflow")) == (["g.a"], ["r."], [("sword", 1)])
    assert (ada["dagger"].position, ada["dagger"].state) == (ops.values.position("hotbar"), ada["a"].state)
    assert list(ada.view.info.containers) == ["bag", "stash", "mail", "gear", "hotbar", "vault", "overflow"]


def test_a_weapon_that_becomes_two_handed_comes_off_if_the_other_hand_is_full(ada, publish):
    ada.apply(ops.add("sword", to="gear"), ops.add("shield", to="gear"))
    publish({"sword": {"blocks": ["off_hand"]}})
    assert (ada.worn(), ada.stacks("bag")) == ({"off_hand": "shield"}, [("sword", 1)])


def test_a_bag_that_shrinks_or_stops_being_one_gives_up_its_contents(ada, publish):
    ada.add("r1x1", 3, to=ada.give("pouch").contents)
    ada.give("hammer")
    publish({"pouch": {"container": {"size": [2, 1]}}, "hammer": {"container": {"kind": "list"}}})
    assert (len(ada.stacks(ada["pouch"].contents)), ada.view.count("r1x1", container="bag")) == (2, 1)
    ada.add("gold", to=ada["hammer"].contents)
    publish({"pouch": {"container": None}})
    assert (ada.view.count("r1x1", container="bag"), ada.view.count("gold", container="bag")) == (3, 1)
    assert not any(name.startswith("@") for name in ada.view.containers)


def test_a_change_that_does_not_concern_an_owner_gives_it_no_revision(ada, publish):
    revision = ada.add("gold").revision
    publish({"arrow": {"size": [2, 2]}})
    assert ada.using(expected_revision=revision).add("gold").revision == revision + 1


def test_a_price_change_trips_the_guard(ada, client, publish):
    smith = Holder(client, "smith")
    ada.add("gold", 99)
    vendors = copy.deepcopy(CATALOG["vendors"])
    vendors["smith"]["offers"]["sword"]["buy_price"] = 60
    publish(vendors=vendors)
    ada.refuses(errors.PriceChanged, ops.buy(ops.of("sword"), expected_price=50), facing=smith)


def test_a_watched_owner_of_thousands_is_refitted_in_chunks_and_its_mirror_follows(ada, client, publish):
    ada.resize("bag", width=50, height=50)
    for _ in range(2):
        ada.add("r1x1", 1000)
    before = ada.view
    with Mirror(client, [ada.id]) as mirror:
        stream = iter(client.watch([ada.id], resume_tokens={ada.id: before.commit_id}))
        assert next(stream).HasField("heartbeat")
        publish({"r1x1": {"size": [2, 1]}})
        assert next(event for event in stream if event.HasField("delta")).delta.cause == CAUSE_REFIT
        after = ada.view
        mirror.wait_for_revision(ada.id, after.revision)
        assert mirror[ada.id].to_snapshot() == after.to_snapshot()
    assert (after.items_by_id.keys(), after.revision > before.revision + 1) == (
        before.items_by_id.keys(),
        True,
    )
    assert ada.stacks("overflow") and not any(".." in row for row in ada.picture())


def test_an_owner_in_a_newer_format_is_refused_and_left_untouched(ada, client, changing):
    key = changing.owner_key(ada.id)
    header = msgpack.packb(msgpack.unpackb(changing.redis.hget(key, "owner")) | {"format": 3})
    changing.redis.hset(key, "owner", header)
    for call in (
        lambda: ada.view,
        lambda: ada.add("gold"),
        lambda: client.delete(ada.id),
        client.watch([ada.id]).read,
    ):
        with pytest.raises(errors.NewerFormat):
            call()
    assert changing.redis.hget(key, "owner") == header


@pytest.mark.parametrize("has_another_ground", [True, False])
def test_a_drop_whose_ground_has_gone_still_despawns(client, publish, has_another_ground):
    arena = Holder(client, "arena")
    drop = arena.give("sword", to=ops.point("ground", 3, 4), drop=ops.drop_terms(reserved_for="ada"))
    floor = {"kind": "ground", "rejects": [] if has_another_ground else ["Item.Weapon"]}
    publish(templates=CATALOG["templates"] | {"arena": {"containers": {"floor": floor}}})
    moved = arena["sword"]
    assert moved.despawns_at_ms == drop.despawns_at_ms != 0
    assert (moved.position, moved.reserved_for) == (
        (ops.point("floor", 3, 4), ["ada"]) if has_another_ground else (Position(container="overflow"), [])
    )
    assert not client.audit_owner(arena.id).damage


def test_a_players_item_in_a_vendors_stock_is_never_copied_when_its_definition_becomes_endless(client, ada):
    smith = Holder(client, "smith")
    (own,) = (item for item in smith.view.items() if item.definition == "sword")
    ada.give("gold", 1000)
    enchanted = ada.give("sword", level=9, attributes={"flame": 5})
    ada.facing(smith).sell(enchanted)
    changed = copy.deepcopy(CATALOG)
    changed["vendors"]["smith"]["offers"]["sword"]["endless"] = True
    client.publish_catalog(changed)

    ada.refuses(errors.NotEnough, ops.buy(enchanted.id, 3), facing=smith)
    assert [item.level for item in ada.facing(smith).buy(own.id, 2).delta.added] == [4, 4]
    assert [item.id for item in ada.facing(smith).buy(enchanted.id).delta.added] == [enchanted.id]
    assert [item.id for item in smith.view.items() if item.definition == "sword"] == [own.id]


def large_catalog(count, **changes):
    return {"items": {f"item-{n}": {"name": f"Item {n**3}"} for n in range(count)} | changes}


def test_a_small_edit_to_a_large_catalog_is_stored_small_and_every_version_reads_back(deployment):
    client = deployment.enter_context(Inventory(deployment.start("inventory").address, timeout=60))
    edits = {}
    for number in range(21):
        edits[f"item-{number * 97}"] = {"max_stack": 2, "name": '"},'}
        client.publish_catalog(large_catalog(2000, **edits))
    key = f"{deployment.namespace}:catalog"
    sizes = [deployment.redis.hstrlen(key, version) for version in range(1, 22)]
    assert max(sizes[1:]) < 1000 < sizes[0]
    for version in (1, 2, 21):
        items = client.get_catalog(version).items
        assert (len(items), sum(item["name"] == '"},' for item in items.values())) == (2000, version)


def test_the_items_of_a_wrong_publish_can_be_forgotten_and_their_holders_keep_them(deployment):
    client = deployment.enter_context(Inventory(deployment.start("inventory").address, timeout=60))
    bulky = {"properties": {"text": "x" * (limits.CONTENT_BYTES // 2)}}
    client.publish_catalog(CATALOG | {"items": ITEMS | {"wrong": bulky}})
    ada = Holder(client, "player")
    ada.give("wrong")
    client.publish_catalog(CATALOG)
    later = CATALOG | {"items": ITEMS | {"right": bulky}}
    with pytest.raises(errors.LimitExceeded, match="--forget-retired"):
        client.publish_catalog(later)

    client.publish_catalog(later, forget_retired=True)
    assert "wrong" not in client.get_catalog().items
    ada.place(ada["wrong"], "stash")
    assert ada.stacks("stash") == [("wrong", 1)]


def test_what_is_over_a_new_limit_stays(ada, publish):
    ada.apply(ops.add("arrow", 50), ops.add("ring", 2, to="gear"))
    publish({"arrow": {"max_owned": 10}, "ring": {"max_worn": 1}}, {"bag": {"max_count": 5}})
    ada.refuses(errors.Refused, ops.add("arrow"))
    ada.place(ada.view.first("arrow"), ops.cell("bag", 3, 3))
    assert (ada.stacks("bag"), len(ada.worn())) == ([("arrow", 50)], 2)


def test_parts_whose_slot_has_gone_move_as_other_items_do(ada, publish):
    ada.add("gun", contents=[ops.new_item("scope"), ops.new_item("magazine")])
    publish({"gun": {"containers": {"mods": {"kind": "equipment", "slots": {"optic": []}}}}})
    ada.add("ring")
    assert [each.definition for each in ada.view.parts(ada.view.first("gun"))] == ["scope"]
    assert ada.view.count("magazine") == 1


@pytest.fixture
def rename(publish):
    """Gives three ids of a new item. `rename(n)` publishes it under the nth."""
    names = [f"stone_{secrets.token_hex(4)}" for _ in range(3)]

    def to(step):
        return publish({names[step]: {"max_stack": 9, "renamed_from": names[:step][-1:]}})

    to.names = names
    return to


def test_stored_items_and_requests_follow_every_rename(ada, client, rename):
    first, _, last = rename.names
    rename(0)
    stone = ada.give(first, 2)
    rename(1)
    rename(2)
    ada.apply(ops.add(first, 3), ops.remove(ops.of(first, 1)))
    assert [(each.id, each.definition, each.count) for each in ada.view.items()] == [(stone.id, last, 4)]
    assert client.get_catalog().current_id(first) == last
    assert list(client.history(ada.id))[-1].item.definition == first
    assert not client.audit_owner(ada.id).damage


@pytest.mark.parametrize("letters", ["az", "za"])
def test_a_rename_that_takes_several_chunks_leaves_every_stack_in_its_cell(client, publish, letters):
    old, new = (f"{letter}_{secrets.token_hex(4)}" for letter in letters)
    large_bag = {"bag": {"size": [20, 20]}}
    publish({old: {}}, large_bag)
    # Among these sizes, a chunk ends in each of the refit's passes.
    holders = {stacks: Holder(client, "player") for stacks in range(150, 400, 7)}
    for stacks, holder in holders.items():
        holder.add(old, stacks, to="bag")
    places = [{item.id: item.position for item in holder.view.items()} for holder in holders.values()]
    publish({new: {"renamed_from": [old]}}, large_bag)
    for holder, before in zip(holders.values(), places, strict=True):
        assert {item.id: item.position for item in holder.view.items() if item.definition == new} == before
        assert not client.audit_owner(holder.id).damage


def test_publishing_across_a_rename_is_refused(rename):
    rename(0)
    rename(1)
    with pytest.raises(errors.InvalidContent, match="has been renamed"):
        rename(0)


def test_a_rename_may_not_join_unlike_items(publish):
    with pytest.raises(errors.InvalidContent, match="join 'arrow' and 'lens', which differ in max_stack"):
        publish({"arrow": {"renamed_from": ["lens"]}, "lens": None})


def test_two_worn_bags_find_new_places_when_both_their_slots_go(ada, publish):
    ada.add_items([ops.new_item("pouch"), ops.new_item("gun")], to="gear")
    publish(containers={"gear": {"slots": {"neck": ["Item.Ring"]}}})
    assert sorted(ada.stacks("bag")) == [("gun", 1), ("pouch", 1)]


def test_what_waits_in_overflow_past_a_limit_stays_there_when_its_bag_loses_a_container(ada, publish):
    ada.add("key", 3)
    ada.add("case", contents=[ops.new_item("key", 3)], on_no_room="overflow")
    publish({"case": {"container": None, "containers": {"main": {"kind": "list"}}}})
    assert [ada.view.count("key", container=each) for each in ("bag", "overflow")] == [3, 3]


def test_a_refit_searches_among_many_bags_while_one_has_lost_its_container(ada, publish):
    ada.add("case", 33)
    ada.add("key", 2)
    ada.add("letter", contents=[ops.new_item("key")], to="mail")
    ada.add("sack", contents=[ops.new_item("key")], on_no_room="overflow")
    publish({"sack": {"container": ITEMS["sack"]["container"] | {"accepts": ["Currency"]}}}, {"mail": None})
    assert ada.view.count("key") == 4
    assert not ada.inventory.audit_owner(ada.id).damage
