"""`haversack restore`: a lost item comes back once, and one that exists never does."""

import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import attributes_of, errors, ops
from haversack.v1.history_pb2 import HISTORY_KIND_EXPIRED
from haversack_tools.support.losses import Losses
from haversack_tools.support.restore import NotRestorable, find_loss, restore
from tests.helpers.waiting import wait_until
from tests.tools.support.game import give, made

# More than expire in one commit.
BOWS = 1500


@pytest.fixture
def lost_sword(game):
    sword = made(game.ada.add("sword", level=7, attributes={"edge": 2**62, "name": "Sting"}, bound=True))
    game.ada.remove(sword)
    return sword


def layout(game, owner):
    """Each item with the definition of the bag that it is in, and its cell."""
    items = game.items(owner)
    bags = {item.contents: item.definition for item in items}
    return {
        (item.definition, item.count, bags.get(item.position.container), item.position.cell.x)
        for item in items
    }


def packed_pouch(owner):
    pouch = made(owner.add("pouch"))
    quiver = made(owner.add("quiver", to=ops.cell(pouch.contents, 2, 0)))
    owner.add("arrow", 30, to=quiver.contents)
    owner.add("potion", 4, to=ops.cell(pouch.contents, 1, 1))
    return pouch


def test_the_command_that_a_trail_suggests_gives_the_item_back_once(game, haversack, lost_sword):
    suggested = shlex.split(haversack("trail", "ada", lost_sword.id).split("back: haversack ")[1])
    assert "Restored 1 × sword (level 7) to ada" in haversack(*suggested, "--note", "ticket 12")
    assert "restored already" in haversack(*suggested, status=1)
    assert "restored already" in haversack("restore", "ada", lost_sword.id, "--to", "bob", status=1)
    (back,) = game.items(game.ada)
    assert (back.level, back.bound, attributes_of(back)) == (7, True, attributes_of(lost_sword))
    assert next(game.inventory.history("ada")).note == "ticket 12"
    assert f"It was restored as {back.id}" in haversack("trail", "ada", lost_sword.id)


def test_staff_who_race_to_restore_it_to_different_owners_make_one(game, lost_sword):
    loss = find_loss(game.inventory, "ada", lost_sword.id)
    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(restore, game.inventory, loss, to=name) for name in ("ada", "bob", "cat") * 2]
    assert sorted(type(each.exception()).__name__ for each in tries) == ["NoneType"] + ["NotRestorable"] * 5
    assert sum(game.count(owner, "sword") for owner in (game.ada, game.bob, game.cat)) == 1


def test_the_once_key_holds_when_the_history_shows_no_restore(game, haversack, lost_sword):
    haversack("restore", "ada", lost_sword.id)
    history = game.key("{ada}:history")
    game.redis.xdel(history, game.redis.xrevrange(history, count=1)[0][0])
    assert "restored already" in haversack("restore", "ada", lost_sword.id, status=1)


def test_the_history_holds_when_the_once_key_has_gone_with_its_owner(game, haversack, lost_sword):
    haversack("restore", "ada", lost_sword.id, "--to", "bob")
    game.inventory.delete("ada")
    game.owner("ada")
    assert "restored already" in haversack("restore", "ada", lost_sword.id, status=1)


def test_what_does_not_fit_goes_to_overflow(game, haversack, lost_sword):
    game.ada.add("r4x4", to="stash")
    assert "in overflow" in haversack("restore", "ada", lost_sword.id, "--container", "stash")


def test_a_refused_restore_can_be_tried_again(game, haversack, lost_sword):
    assert "OWNER_NOT_FOUND" in haversack("restore", "ada", lost_sword.id, "--to", "bbo", status=1)
    haversack("restore", "ada", lost_sword.id, "--to", "bob")
    assert (game.count(game.ada, "sword"), game.count(game.bob, "sword")) == (0, 1)


def test_a_bag_comes_back_as_it_was_packed_without_what_had_been_used_up(game, haversack):
    pouch = packed_pouch(game.ada)
    game.ada.remove(ops.of("arrow", 10))
    game.ada.apply(ops.remove(ops.of("potion", 1)), ops.remove(pouch, with_contents=True))
    haversack("restore", "ada", pouch.id)
    assert layout(game, game.ada) == {
        ("pouch", 1, None, 0),
        ("quiver", 1, "pouch", 2),
        ("arrow", 20, "quiver", 0),
        ("potion", 3, "pouch", 1),
    }


def test_a_restore_that_was_cut_off_is_finished_by_the_next(game, monkeypatch):
    pouch = packed_pouch(game.ada)
    before = layout(game, game.ada)
    game.ada.remove(pouch, with_contents=True)
    loss, apply, calls = find_loss(game.inventory, "ada", pouch.id), game.inventory.apply, iter(range(9))

    def fail_the_third(*arguments, **options):
        if next(calls) == 2:
            raise errors.Unavailable("cut off")
        return apply(*arguments, **options)

    monkeypatch.setattr(game.inventory, "apply", fail_the_third)
    with pytest.raises(errors.Unavailable):
        restore(game.inventory, loss)
    assert len(restore(game.inventory, loss)) == 2
    assert layout(game, game.ada) == before


def test_a_bag_that_despawned_goes_back_to_the_player(game, haversack):
    pouch = packed_pouch(game.ada)
    before = layout(game, game.ada)
    brief = ops.drop_terms(lifetime_seconds=0.001)
    give(game.ada, game.cave, pouch, give_to=ops.point("ground", 0, 0), drop=brief)
    wait_until(lambda: not game.items(game.cave))
    haversack("restore", "cave", pouch.id, "--to", "ada")
    assert (layout(game, game.ada), game.items(game.cave)) == (before, [])
    haversack("audit")


def test_an_item_of_an_owner_that_is_gone_goes_only_to_whom_it_came_from(game, haversack):
    corpse, sword = game.owner("corpse", "corpse"), made(game.ada.add("sword"))
    give(game.ada, corpse, sword)
    corpse.set_lifetime(0.001)
    wait_until(lambda: "expired" in haversack("history", "corpse"))
    assert "restore it to 'ada'" in haversack("restore", "corpse", sword.id, "--to", "bob", status=1)
    haversack("restore", "corpse", sword.id, "--to", "ada")
    game.owner("corpse", "corpse")
    assert "restored already" in haversack("restore", "corpse", sword.id, status=1)
    assert game.count(game.ada, "sword") == 1


def test_a_timed_item_gets_the_time_that_it_had_left(game):
    ice = made(game.ada.add("ice", lifetime_seconds=10**6))
    game.ada.remove(ice)
    loss = find_loss(game.inventory, "ada", ice.id)
    (restored,) = restore(game.inventory, loss)
    restored_at_ms = next(game.inventory.history("ada")).time_ms
    assert restored.stacks[0].expires_at_ms - restored_at_ms == pytest.approx(
        ice.expires_at_ms - loss.time_ms, abs=1
    )


def test_part_of_a_stack_is_named_by_its_entry(game, haversack):
    gold = made(game.ada.add("gold", 100))
    game.ada.remove(gold, 30)
    game.ada.remove(gold, 5)
    assert "name one entry" in haversack("restore", "ada", gold.id, status=1)
    haversack("restore", "ada", list(game.inventory.history("ada"))[1].id)
    assert game.count(game.ada, "gold") == 95


def test_an_item_that_was_given_away_is_not_restored(game, haversack):
    sword = made(game.ada.add("sword"))
    give(game.ada, game.bob, sword)
    assert "was not destroyed" in haversack("restore", "ada", sword.id, status=1)
    assert "no entry or item" in haversack("restore", "ada", "nothing", status=1)
    with pytest.raises(NotRestorable):
        restore(game.inventory, next(game.inventory.history("ada")))


@pytest.mark.parametrize("definition", ["sword", "gold"])
def test_an_item_that_an_earlier_holders_backup_brought_back_is_not_restored(game, haversack, definition):
    item = made(game.ada.add(definition))
    backup = game.inventory.export_owner("ada")
    give(game.ada, game.bob, item)
    game.bob.remove(item)
    game.inventory.import_owner(backup, overwrite=True, force=True)
    assert "import of 'ada' has brought" in haversack("restore", "bob", item.id, status=1)


def test_the_destroyed_one_of_two_duplicates_is_not_restored(game, haversack):
    sword = made(game.ada.add("sword"))
    backup = game.inventory.export_owner("ada")
    give(game.ada, game.bob, sword)
    game.inventory.import_owner(backup, overwrite=True, force=True)
    game.redis.delete(game.key("{ada}:history"))
    game.bob.remove(sword)
    assert "still exists: 'ada' has it" in haversack("restore", "bob", sword.id, status=1)


@pytest.mark.parametrize("loss", ["removed", "with its owner"])
def test_a_resized_bag_comes_back_as_it_was_lost(game, haversack, loss):
    pouch = made(game.ada.add("pouch"))
    game.ada.resize(pouch.contents, width=6, max_weight=40)
    sack = made(game.ada.add("sack", to=ops.cell(pouch.contents, 5, 2)))
    game.ada.resize(sack.contents, capacity=2, max_weight=9)
    game.ada.add("ore", 6, to=sack.contents)

    def bags():
        containers = game.inventory.get("ada").containers
        return sorted(str(container.spec) for container in containers if container.bag), layout(
            game, game.ada
        )

    before = bags()
    if loss == "removed":
        game.ada.remove(pouch, with_contents=True)
    else:
        game.inventory.delete("ada")
        game.inventory.create("ada", "player")
    haversack("restore", "ada", pouch.id)
    assert bags() == before


@pytest.mark.parametrize("loss", ["removed", "with its owner"])
def test_each_resized_pocket_comes_back_at_its_size(game, haversack, loss):
    rig = made(game.ada.add("rig"))
    game.ada.resize(ops.inside(rig, "left"), width=3, height=3)
    game.ada.resize(ops.inside(rig, "right"), width=2)
    game.ada.add("shield", to=ops.inside(rig, "left"))
    if loss == "removed":
        game.ada.remove(rig, with_contents=True)
    else:
        game.inventory.delete("ada")
        game.inventory.create("ada", "player")
    haversack("restore", "ada", rig.id)
    items = {item.definition: item for item in game.items(game.ada)}
    sizes = {each.id: (each.spec.width, each.spec.height) for each in game.inventory.get("ada").containers}
    assert [sizes[pocket] for pocket in items["rig"].containers] == [(3, 3), (2, 1)]
    assert items["shield"].position.container == ops.inside(items["rig"], "left")


def test_a_bag_that_despawned_over_several_commits_is_found_with_everything(game):
    case = made(game.ada.add("case"))
    brief = ops.drop_terms(lifetime_seconds=1000)
    give(game.ada, game.cave, case, give_to=ops.point("ground", 0, 0), drop=brief)
    for _ in range(BOWS // 100):
        game.cave.add("bow", 100, to=case.contents)
    game.cave.apply(ops.update(case, lifetime_seconds=0.001))
    wait_until(lambda: not game.items(game.cave))
    expired = game.inventory.history("cave", kinds=[HISTORY_KIND_EXPIRED])
    assert len({entry.id.rpartition("-")[0] for entry in expired}) > 1

    loss = find_loss(game.inventory, "cave", case.id)
    inside = Losses(game.inventory, "cave", loss.time_ms).inside(loss)
    assert len(inside) == len({entry.item.id for entry in inside}) == BOWS
