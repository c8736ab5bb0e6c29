"""A tab's WebSocket: what it is sent, and what its moves do."""

import json

import pytest
from websockets.exceptions import ConnectionClosed

from haversack import ops
from haversack_tools.console.forms import MESSAGE_BYTES
from haversack_tools.console.pictures import item_json, rarity_of
from tests.tools.console.running import put


def cell(owner, x, y, container="bag"):
    return {"owner": owner, "container": container, "cell": {"x": x, "y": y}}


def on_the_server(game, owner):
    return {item.id: item_json(item) for item in game.inventory.get(owner).items}


def test_a_tabs_copy_equals_the_servers_and_only_what_changed_is_sent(game):
    ada = game.new("player", put("iron_sword", 0, 0), put("jade", 3, 0, 5))
    with game.tab(ada) as tab:
        game.inventory.apply(ada, ops.remove(ops.of("iron_sword")), ops.add("jade", 2), ops.add("garnet"))
        (update,) = tab.receive()["owners"]
        assert sorted(item["definition"] for item in update["changes"]["items"]) == ["garnet", "jade"]
        assert [rules["id"] for rules in update["changes"]["definitions"]] == ["garnet"]
        assert tab.items[ada] == on_the_server(game, ada)


def test_an_owner_is_followed_through_creation_and_deletion(game):
    with game.tab("newcomer") as tab:
        assert tab.items["newcomer"] is None
        game.inventory.create("newcomer", "player")
        tab.until(lambda: tab.items["newcomer"] == on_the_server(game, "newcomer"))
        game.inventory.delete("newcomer")
        tab.until(lambda: tab.items["newcomer"] is None)
        assert tab.do("sort", container="bag")["reason"] == "OWNER_NOT_FOUND"


def test_a_preview_says_what_the_click_then_does_and_changes_nothing(game):
    ada = game.new("player", put("jade", 0, 0), put("garnet", 3, 0))
    before = game.view(ada)
    with game.tab(ada) as tab:
        tab.do("hold", item=before.first("jade").id)
        preview = tab.do("click", at=cell(ada, 3, 0), preview=True)
        assert (preview["message"], game.view(ada).revision) == ("Place it, and hold Garnet", before.revision)
        assert tab.do("click", at=cell(ada, 3, 0)) == preview
        assert tab.state["held"] == before.first("garnet").id
        assert tab.items[ada] == on_the_server(game, ada)


def test_each_tab_has_its_own_hold_which_ends_when_the_item_leaves(game):
    ada = game.new("player", put("jade", 0, 0))
    jade = game.view(ada).first("jade").id
    with game.tab(ada) as one, game.tab(ada) as other:
        one.do("hold", item=jade)
        other.do("rotate")
        assert (one.state["held"], other.state["held"]) == (jade, None)
        other.do("destroy", item=jade, count=1)
        one.until(lambda: one.state["held"] is None)
        assert jade not in one.items[ada]


def test_a_stack_that_has_grown_since_it_was_seen_is_not_destroyed(game):
    ada = game.new("player", put("jade", 0, 0, 5))
    with game.tab(ada) as tab:
        assert (
            tab.do("destroy", item=game.view(ada).first("jade").id, count=4)["reason"] == "EXPECTATION_FAILED"
        )
    assert game.view(ada).count("jade") == 5


def test_a_refused_equip_leaves_the_cursor_empty(game):
    ada = game.new("player", put("jade", 0, 0))
    with game.tab(ada) as tab:
        assert tab.do("equip", item=game.view(ada).first("jade").id)["reason"] == "NOT_ACCEPTED"
        assert tab.state["held"] is None


def test_a_pickup_takes_what_fits_and_says_so(game):
    ada = game.new("player", ops.resize("bag", width=1, height=1), put("jade", 0, 0, 8))
    crypt = game.new("zone", ops.add("jade", 5, to=ops.point("ground", 0, 0)))
    drop = game.view(crypt).first("jade").id
    with game.tab(ada, crypt) as tab:
        assert (
            tab.do("pickup", zone=crypt, item=drop)["message"]
            == "Picked up 2 × Jade; no room for the other 3"
        )
        assert tab.do("pickup", zone=crypt, item=drop)["reason"] == "NO_ROOM"
        assert tab.items[crypt][drop]["count"] == 3


def test_a_64_bit_attribute_reaches_the_page_exactly(game):
    ada = game.new("player", put("jade", 0, 0, attributes={"serial": 2**63 - 1, "cut": True}))
    with game.tab(ada) as tab:
        jade = tab.items[ada][game.view(ada).first("jade").id]
    assert jade["attributes"] == [["cut", "true"], ["serial", "9223372036854775807"]]


@pytest.mark.parametrize(
    ("sent", "named"),
    [
        ("not json", "Invalid JSON"),
        (b"\xff", "Invalid JSON"),
        ("[]", "object"),
        ('{"do": "erase"}', "erase"),
        ('{"do": "hold"}', "item"),
        ('{"do": "hold", "item": "\\ud800"}', "Invalid JSON"),
        ('{"do": "rotate", "turns": 2}', "turns"),
        ('{"do": "select", "index": 99999999999}', "index"),
        ('{"do": "split", "item": "1", "count": 1e30}', "count"),
        (
            '{"do": "click", "at": {"owner": "a", "container": "b", "point": {"x": NaN, "y": 0, "z": 0}}}',
            "finite",
        ),
    ],
)
def test_a_malformed_move_is_answered_and_the_tab_goes_on(game, sent, named):
    with game.tab(game.new("player")) as tab:
        answer = tab.say(sent)
        assert (answer["reason"], named in answer["message"]) == ("INVALID_REQUEST", True), answer
        assert tab.do("sort", container="bag") == {"type": "answer"}


def test_a_malformed_id_or_an_oversized_message_ends_the_connection(game):
    with game.tab("{braces}") as tab:
        assert (tab.first["type"], tab.first["reason"]) == ("failure", "INVALID_REQUEST")
    with game.tab(game.new("player")) as tab, pytest.raises(ConnectionClosed, match="1009"):
        tab.say(json.dumps({"do": "hold", "item": "x" * MESSAGE_BYTES}))


def test_new_prices_show_once_the_tab_has_read_the_catalog(game):
    ada, smith = game.new("player", put("rusty_sword", 0, 0)), game.new("blacksmith")
    sale = {"item": game.view(ada).first("rusty_sword").id, "source": ada, "at": cell(smith, 0, 5, "stock")}
    with game.tab(ada, smith) as tab:
        assert tab.do("drag", **sale, preview=True)["message"] == "Sell Rusty Sword for 6 Gold"
        sections = game.inventory.get_catalog().sections()
        sections["vendors"]["blacksmith"]["offers"]["rusty_sword"]["sell_price"] = 7
        game.inventory.publish_catalog(sections)
        tab.do("read_catalog")
        assert tab.do("drag", **sale)["message"] == "Sell Rusty Sword for 7 Gold"
    assert game.view(ada).count("gold") == 107


@pytest.mark.parametrize(
    ("tags", "properties", "rarity"),
    [
        (["Item.Ring", "Rarity.Epic"], {"rarity": "rare"}, "epic"),
        (["item.rarity.Rare.Set"], {}, "rare"),
        (["Item.NoRarity.Epic"], {"rarity": "Legendary"}, "legendary"),
        (["Rarity"], {"rarity": 3}, ""),
    ],
)
def test_rarity_comes_from_a_tag_or_else_a_property(tags, properties, rarity):
    assert rarity_of(tags, properties) == rarity


def test_nothing_changes_until_editing_is_on_and_then_the_reason_is_recorded(game):
    ada = game.new("player", put("jade", 4, 4))
    before = game.view(ada)
    destroy = {"item": before.first("jade").id, "count": 1}
    with game.tab(ada, editing=False) as tab:
        answers = [tab.do("destroy", **destroy), tab.do("sort", container="bag"), tab.do("mark_seen")]
        assert all("editing is off" in answer["message"] for answer in answers)
    assert game.view(ada).commit_id == before.commit_id
    with game.tab(ada, reason="ticket 9") as tab:
        tab.do("destroy", **destroy)
    assert game.timeline(ada)[0]["note"] == "console: ticket 9"
