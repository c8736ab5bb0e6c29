"""Tickets and compensations, under a support token."""

import pytest
from playwright.sync_api import expect

from haversack import attributes_of, ops
from haversack_tools.console.compensation import OWNERS_IN_STEP
from tests.helpers.waiting import wait_until
from tests.tools.console.running import put

pytestmark = pytest.mark.browser


def test_a_whole_ticket(game, visit):
    """Her account was stolen: a sword was destroyed, a ring sold, and a paid draw never came."""
    ada, _ = game.player_in_doubt()
    game.inventory.apply(ada, put("dawnbringer", 8, 0, level=20), put("gold_ring", 9, 0))
    game.inventory.apply(ada, ops.sell(ops.of("gold_ring")), counterparty=game.new("blacksmith"))
    game.inventory.apply(ada, ops.remove(ops.of("dawnbringer")), note="salvaged")
    wait_until(lambda: game.inventory.find_owners(ada).owners)

    screen = visit("", role="support")
    screen.press("/")
    screen.page.keyboard.type(ada[3:].upper())
    screen.press("Enter")
    expect(screen.page.get_by_role("heading", level=1)).to_have_text(ada)

    screen.button("Freeze…").click()
    expect(screen.plan).to_contain_text("Nothing can enter or leave")
    screen.confirm("Freeze")
    expect(screen.text("Frozen: ticket 4417")).to_be_visible()

    screen.choose("Item", "Dawnbringer")
    expect(screen.page.locator(".event")).to_have_text(["Destroyed", "Created"])
    screen.button("Restore…").click()
    expect(screen.plan).to_contain_text(f"Dawnbringer level 20 · to {ada}, in bag")
    screen.button("Restore").click()  # It has no reason yet.
    assert game.view(ada).count("dawnbringer") == 0
    screen.confirm("Restore")
    expect(screen.row("Destroyed")).to_contain_text("Restored")

    screen.choose("Item", "")
    screen.button("Undo sale…").click()
    expect(screen.plan).to_contain_text(f"Gold×50 taken back from {ada}")
    screen.dialog.get_by_label("How").select_option(label="Give it back, and leave the proceeds")
    expect(screen.button("Give it back")).to_be_enabled()
    screen.dialog.get_by_label("How").select_option("undo")
    screen.confirm("Undo the sale")

    screen.button("Settle…").click()
    expect(screen.plan).to_contain_text("Gold×30 its price")
    screen.confirm("Settle")
    expect(screen.row("Grant of altar")).to_contain_text("Settled by maria")

    screen.button("Give…").click()
    screen.choose("Item", "iron sword")
    screen.dialog.get_by_text("Attributes and binding").click()
    screen.dialog.get_by_label("Attributes").fill("durability=40")
    screen.dialog.get_by_label("Once key").fill("ticket-4417")
    screen.confirm("Give")

    screen.button("Set…").click()
    screen.dialog.get_by_label("Counter").select_option("legendary")
    screen.dialog.get_by_label("New value").fill("39")
    expect(screen.plan).to_contain_text("from 0 to 39")
    screen.confirm("Set")
    expect(screen.row("legendary: 0 → 39")).to_contain_text("by maria")

    screen.button("Unfreeze…").click()
    screen.confirm("Unfreeze")
    expect(screen.button("Freeze…")).to_be_visible()

    view = game.view(ada)
    assert [view.count(each) for each in ("dawnbringer", "gold_ring", "wisp_jar", "gold")] == [1, 1, 1, 70]
    assert (attributes_of(view.first("iron_sword")), view.info.frozen.reason) == ({"durability": 40}, "")
    recorded = [entry for entry in game.inventory.history(ada) if entry.caller.startswith("maria")]
    assert [entry.note for entry in recorded] == ["ticket 4417"] * 8
    assert [(each.caller, each.note) for each in game.loot.pity_changes(ada)] == [("maria", "ticket 4417")]


def test_a_compensation_outlives_a_lost_answer_and_a_closed_tab(game, visit):
    owners = [
        game.inventory.create(f"victim-{number}", "chest").owner for number in range(2 * OWNERS_IN_STEP + 9)
    ]
    listed = "\n".join(["player;name", *(f"{owner};x" for owner in ["nobody", *owners])]).encode("utf-16")
    screen = visit("compensation", role="support")
    screen.page.get_by_label("Or a file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": listed}
    )
    screen.choose("Item", "moon")
    for label, value in {"Count": "20", "Once key": "outage-7", "Reason": "Sorry"}.items():
        screen.page.get_by_label(label, exact=True).fill(value)
    screen.button("Review").click()
    expect(screen.row("nobody")).to_be_visible()
    assert game.view(owners[0]).count("moon_pearl") == 0

    steps = []

    def lose_all_but_the_first_answer(route):
        steps.append(answer := route.fetch())
        route.fulfill(response=answer) if len(steps) == 1 else route.abort()

    screen.page.route("**/api/compensate", lose_all_but_the_first_answer)
    screen.button(f"Give to {len(owners) + 1} owners").click()
    expect(screen.text(f"No answer came. It will go on from {OWNERS_IN_STEP} of")).to_be_visible()
    screen.page.unroute_all(behavior="wait")
    screen.page.close()

    again = visit("compensation", role="support")
    expect(again.text("Unfinished, at")).to_be_visible()
    again.button("Resume").click()
    expect(again.text(f"Done: {len(owners) + 1} of")).to_be_visible()
    expect(again.row("nobody")).to_be_visible()
    assert {game.view(owner).count("moon_pearl") for owner in owners} == {20}
    again.page.reload()
    expect(again.text("How it works")).to_be_visible()
    expect(again.button("Resume")).to_have_count(0)


def review_compensation(screen, owners, once_key):
    screen.choose("Item", "moon")
    for label, value in {"Owners": "\n".join(owners), "Once key": once_key, "Reason": "Sorry"}.items():
        screen.page.get_by_label(label, exact=True).fill(value)
    screen.button("Review").click()


def hold_next_step(screen, press):
    """Presses a button, and returns the call that it makes, which has not reached the console."""
    held = []
    screen.page.route("**/api/compensate", lambda route: route.continue_() if held else held.append(route))
    screen.button(press).click()
    wait_until(lambda: screen.page.evaluate("true") and held)  # Playwright runs handlers only within a call.
    return held[0]


def finish(screen, step):
    with screen.page.expect_request_finished(lambda request: request == step.request):
        step.continue_()


@pytest.mark.parametrize("absent", [0, OWNERS_IN_STEP], ids=["on its last step", "with a step to go"])
@pytest.mark.parametrize("tabs", [1, 2])
def test_a_corrected_list_under_the_same_key_skips_nobody(game, visit, absent, tabs):
    wrong = [game.new("chest"), game.new("chest"), *(f"nobody-{number}" for number in range(absent))]
    right = [game.new("chest") for _ in range(3)]
    first = visit("compensation", role="support")
    review_compensation(first, wrong, "outage-8")
    expect(first.button(f"Give to {len(wrong)} owners")).to_be_visible()
    earlier = hold_next_step(first, f"Give to {len(wrong)} owners")

    screen = first if tabs == 1 else visit("compensation")
    review_compensation(screen, right, "outage-8")
    expect(screen.button("Give to 3 owners")).to_be_visible()
    hold_next_step(screen, "Give to 3 owners")
    finish(first, earlier)
    if first is not screen:
        expect(first.text(f"Done: {len(wrong)} of")).to_be_visible()
    expect(screen.page.get_by_role("heading", name="outage-8")).to_have_count(1)

    screen.page.reload()
    expect(screen.text("Unfinished, at 0 of 3")).to_be_visible()
    screen.button("Resume").click()
    expect(screen.text("Done: 3 of 3")).to_be_visible()
    assert [game.view(owner).count("moon_pearl") for owner in right] == [1, 1, 1]


def test_a_review_of_a_form_that_has_changed_since_is_dropped_quietly(game, visit):
    screen = visit("compensation", role="support")
    review_compensation(screen, [game.new("chest")], "outage-9")
    screen.button("Give to 1 owner").click()
    expect(screen.text("Done: 1 of 1")).to_be_visible()

    stale = hold_next_step(screen, "Review")
    screen.page.get_by_label("Reason").fill("Very sorry")
    finish(screen, stale)
    expect(screen.page.get_by_role("main").locator("form")).to_have_attribute("aria-busy", "false")
    assert screen.page.locator(".problem").all_text_contents() == [""]
    expect(screen.button("Give to 1 owner")).to_have_count(0)


def test_editing_needs_a_reason_of_more_than_spaces(game, visit):
    screen = visit("inventory", edits=False, owner=game.new("player"))
    screen.page.get_by_role("switch", name="Editing").click()
    screen.dialog.get_by_label("Reason").fill("   ")
    expect(screen.dialog.locator("input:invalid")).to_have_count(1)
