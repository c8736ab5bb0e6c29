"""Parts, renames and freezes, as support meets them."""

import pytest

from haversack import InventoryView, errors, ops
from haversack.ops import new_item
from tests.helpers.world import CATALOG
from tests.tools.support.game import Game, made

MODS = [new_item("scope"), new_item("magazine", contents=[new_item("arrow", 30)])]


def layout(game, owner):
    """Each item with the name of its container and its slot."""
    return sorted(
        (item.definition, item.count, item.position.container.partition("/")[2], item.position.slot)
        for item in game.items(owner)
    )


def test_a_destroyed_item_comes_back_with_everything_in_its_place(game, haversack):
    rig = made(game.ada.add("rig", contents=[new_item("ring", at="right"), new_item("lens")]))
    gun = made(game.ada.add("gun", contents=MODS))
    before = layout(game, game.ada)
    for item in (rig, gun):
        game.ada.remove(item, with_contents=True)
        haversack("restore", "ada", item.id)
    assert layout(game, game.ada) == before


@pytest.mark.parametrize("bound", [False, True], ids=["stocked", "destroyed"])
def test_a_sale_is_undone_with_the_parts(game, haversack, bound):
    shop = game.owner("shop", "gunsmith")
    gun = made(game.ada.add("gun", bound=bound, contents=[new_item("scope"), new_item("magazine")]))
    before = layout(game, game.ada)
    game.ada.using(counterparty="shop").sell(gun)
    haversack("restore", "ada", gun.id, "--undo-sale")
    assert (layout(game, game.ada), game.count(shop, "scope")) == (before, 0)


def test_support_freezes_and_still_gives_and_restores(game, haversack):
    sword = made(game.ada.add("sword"))
    game.ada.remove(sword)
    haversack("freeze", "ada", "--reason", "stolen card")
    with pytest.raises(errors.OwnerFrozen):
        game.ada.add("gold")
    haversack("give", "ada", "ring")
    haversack("restore", "ada", sword.id)
    assert "for 'stolen card'" in " ".join(haversack("show", "ada").split())
    haversack("unfreeze", "ada", "--note", "settled")
    game.ada.add("gold")
    history = " ".join(haversack("history", "ada").split())
    assert all(word in history for word in ("frozen", "unfrozen", "'stolen card'", "'settled'"))
    assert [item.definition for item in game.items(game.ada)] == ["ring", "sword", "gold"]


def test_show_draws_parts_limits_and_what_is_sealed(game, haversack):
    raider = game.owner("raider", "raider")
    gun = made(raider.add("gun", contents=MODS, lifetime_seconds=600, move_to="mail"))
    shown = " ".join(haversack("show", "raider").split())
    expected = ["weight 5 of 20", f"@{gun.id}/mods: slots, sealed", "optic scope", "30 of 30 units"]
    assert [each for each in [*expected, "mail: list, sealed", "moves to mail"] if each not in shown] == []


def test_a_loss_from_before_a_rename_is_restored_once_under_the_new_id(game, haversack):
    def publish(**items):
        game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | items})

    publish(old_coin={"max_stack": 9})
    coins = made(game.ada.add("old_coin", 3))
    game.ada.remove(coins)
    publish(new_coin={"max_stack": 9, "renamed_from": ["old_coin"]})
    haversack("restore", "ada", coins.id)
    assert "restored already" in haversack("restore", "ada", coins.id, status=1)
    assert InventoryView.from_snapshot(game.inventory.get("ada")).count("new_coin") == 3


def test_a_modded_gun_in_a_pouch_in_a_case_is_looted_insured_traded_and_sold(game, haversack):
    gun = {"item": "gun", "attributes": {"wear": 15}, "contents": [{"item": "scope"}, {"item": "magazine"}]}
    crate = {"entries": [{"item": "case", "contents": [{"item": "pouch", "contents": [gun]}]}]}
    game.loot.publish_tables({"tables": {"crate": crate}})
    game.owner("shop", "gunsmith")

    dropped = game.loot.drop("cave", (0, 0, 0), table="crate", player="ada")
    (case,) = dropped.drops
    game.loot.pickup("ada", "cave", case)
    gun_id = InventoryView.from_snapshot(game.inventory.get("ada")).first("gun").id
    game.ada.update(gun_id, lifetime_seconds=0.05, move_to="mail")
    game.deployment.wait_for_clock(max(item.moves_at_ms for item in game.items(game.ada)) or 1)
    game.ada.using(counterparty="bob").exchange(give=ops.of("gun", 1, within="mail"), authority="agreed")
    game.bob.using(counterparty="shop").sell(gun_id, expected_price=50 + 20 + 3)

    shop = InventoryView.from_snapshot(game.inventory.get("shop"))
    assert [part.definition for part in shop.parts(shop.item(gun_id))] == ["scope", "magazine"]
    assert ({item.definition for item in game.items(game.ada)}, game.count(game.bob, "gold")) == (
        {"case", "pouch"},
        73,
    )
    haversack("replay", "ada", dropped.rolls[0].id)
    haversack("audit")


def test_a_game_with_renames_balances_and_moves_to_an_empty_deployment(deployment, haversack, tmp_path):
    def publish(name, *earlier):
        old.inventory.publish_catalog(
            CATALOG | {"items": CATALOG["items"] | {name: {"renamed_from": earlier}}}
        )
        pity = {"counter": name, "certain_at": 9, "renamed_from": earlier}
        old.loot.publish_tables({"tables": {"t": {"entries": [{"item": name, "pity": pity}]}}})

    old = Game(deployment).publish().start_over()
    publish("penny")
    old.loot.grant("ada", table="t")
    old.loot.set_pity("ada", {"penny": 4})
    publish("cent", "penny")
    assert "ada" in haversack("holders", "cent", at=old)  # Nothing has refitted her yet.
    (coin,) = old.items(old.ada)
    assert "renamed to this id" in " ".join(haversack("trail", "ada", coin.id, at=old).split())
    assert "ada" in haversack("holders", "penny", at=old)
    haversack("audit", at=old)

    haversack("export", tmp_path / "game.jsonl", at=old)
    old.redis.delete(*deployment.keys())
    haversack("import", tmp_path / "game.jsonl", at=old)
    haversack("ledger", "--adopt", at=old)
    assert (old.items(old.ada)[0].definition, old.loot.get_pity("ada")) == ("cent", {"cent": 4})
    assert "1 matched" in haversack("replay", "ada", at=old)
