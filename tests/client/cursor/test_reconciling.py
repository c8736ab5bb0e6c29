"""The hold while other things happen: outside moves, late answers and lost ones."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import Inventory, errors, events, ops
from haversack.cursor import Action, Hold, moves
from haversack.ops import cell
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until


class Interrupted(Inventory):
    """A real client that lets a test act just before a transaction is sent, and just after its answer."""

    before = after = staticmethod(lambda: None)

    def submit(self, prepared):
        self.before()
        outcome = super().submit(prepared)
        self.after()
        return outcome


@pytest.fixture
def client(service, inventory):
    with Interrupted(service.address, timeout=30) as interrupted:
        yield interrupted


@pytest.fixture
def lossy(service, inventory):
    """A client that does not retry, and the proxy between it and the service."""
    with Proxy(service.address) as proxy, Inventory(proxy.address, timeout=30, retry=False) as client:
        yield client, proxy


def test_an_outside_move_is_followed(ada, cursor_of):
    cursor = cursor_of(ada.fill("a.."))
    cursor.pick_up(ada["a"])
    cursor.rotate()

    cursor.mirror.wait_for(ada.place(ada["a"], "stash"))
    wait_until(lambda: cursor.held_item.position.container == "stash")

    assert cursor.rotation == 1
    assert cursor.click(cell("bag", 2, 0))
    assert ada.picture() == ["..a"]


@pytest.mark.parametrize("lose", [lambda ada: ada.remove(ada["a"]), lambda ada: ada.inventory.delete(ada.id)])
def test_an_item_that_leaves_the_owner_ends_the_hold(ada, cursor_of, lose):
    cursor, heard = cursor_of(ada.fill("a")), []
    cursor.pick_up(ada["a"])
    cursor.on_held_item_changed(heard.append)

    lose(ada)

    assert wait_until(lambda: heard)[0].item is None
    assert not cursor.is_holding


def test_an_unrelated_delta_that_arrives_first_is_no_refusal(ada, cursor_of, client):
    cursor, heard = cursor_of(ada.fill("a.b"), client=client), []
    cursor.pick_up(ada["a"])
    cursor.on_held_item_changed(lambda change: heard.append(change.item.id))
    client.before = lambda: cursor.mirror.wait_for(ada.add("gold", to="wallet"))

    assert cursor.click(cell("bag", 2, 0)).action is Action.DISPLACE

    assert heard == [ada.ids["b"]]


def test_a_move_returns_only_when_a_lagging_mirror_shows_it(ada, cursor_of, client):
    cursor = cursor_of(ada.fill("a.b"), client=client)
    cursor.pick_up(ada["a"])
    answered, caught_up = threading.Event(), threading.Event()
    cursor.mirror.on(events.ItemAdded, lambda _: caught_up.wait(30))
    client.before, client.after = lambda: ada.add("gold", to="wallet"), answered.set

    with ThreadPoolExecutor() as pool:
        click = pool.submit(cursor.click, cell("bag", 2, 0))
        assert answered.wait(30)
        meanwhile = cursor.busy, cursor.held_item.id
        caught_up.set()
        assert click.result()

    assert meanwhile == (True, ada.ids["a"])
    assert cursor.held_item == ada["b"]


@pytest.mark.parametrize(
    ("outside", "reason"),
    [
        (lambda ada: ada.add("ring", to=cell("bag", 2, 0)), "OCCUPIED"),
        (lambda ada: ada.place(ada["a"], cell("bag", 1, 0)), "EXPECTATION_FAILED"),
        (lambda ada: ada.remove(ada["a"], 1), "EXPECTATION_FAILED"),
    ],
)
def test_the_servers_refusal_of_a_stale_move_keeps_the_hold(ada, cursor_of, client, outside, reason):
    cursor = cursor_of(ada.fill("a..", a=("arrow", 9)), client=client)
    cursor.pick_up(ada["a"])
    client.before = lambda: outside(ada)

    assert cursor.click(cell("bag", 2, 0)).reason == reason

    wait_until(lambda: cursor.held_item == ada["a"])
    assert ada["a"].position != cell("bag", 2, 0)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_cancel_in_flight_stays_cancelled(ada, cursor_of, client, moment):
    cursor = cursor_of(ada.fill("a.b"), client=client)
    cursor.pick_up(ada["a"])
    setattr(client, moment, cursor.cancel)

    assert cursor.click(cell("bag", 2, 0)).action is Action.DISPLACE

    assert ada.picture() == ["b.a"] and not cursor.is_holding


def test_an_item_picked_up_in_flight_stays_held(ada, cursor_of, client):
    cursor = cursor_of(ada.fill("acb"), client=client)
    cursor.pick_up(ada["a"])
    client.before = lambda: cursor.pick_up(ada["c"])
    assert cursor.click(cell("bag", 2, 0))
    assert cursor.held_item == ada["c"]


def test_a_second_click_in_flight_is_rejected(ada, cursor_of, client):
    cursor, second = cursor_of(ada.fill("a.."), client=client), []
    cursor.pick_up(ada["a"])
    client.before = lambda: second.append(cursor.click(cell("bag", 1, 0)))

    assert cursor.click(cell("bag", 2, 0))

    assert [each.reason for each in second] == ["EXPECTATION_FAILED"]
    assert ada.picture() == ["..a"] and not cursor.busy


def test_a_purchase_whose_answer_is_lost_is_made_once_when_repeated(ada, new, cursor_of, lossy):
    (client, proxy), smith = lossy, new("smith")
    ada.give("gold", 100, to="wallet")
    cursor, endless = cursor_of(ada, smith, client=client), smith.view.first("potion")
    proxy.edit_reply = lambda chunk: None if b"potion" in chunk else chunk

    with pytest.raises(errors.Unavailable):
        cursor.drag(endless, "bag", from_owner=smith.id)
    proxy.edit_reply = lambda chunk: chunk
    cursor.mirror.wait_until(lambda: cursor.mirror[ada.id].count("potion"))

    assert cursor.drag(endless, "bag", from_owner=smith.id).action is Action.BUY
    assert ada.stacks() == [("potion", 1), ("gold", 90)]
    assert cursor.drag(endless, "bag", from_owner=smith.id).action is Action.BUY
    assert ada.stacks() == [("potion", 2), ("gold", 80)]


def test_a_swap_whose_answer_is_lost_is_confirmed_by_its_delta(ada, cursor_of, lossy):
    client, proxy = lossy
    cursor = cursor_of(ada.fill("a.b"), client=client)
    cursor.pick_up(ada["a"])
    proxy.edit_reply = lambda chunk: None if b"r1x1" in chunk else chunk

    with pytest.raises(errors.Unavailable):
        cursor.click(cell("bag", 2, 0))
    proxy.edit_reply = lambda chunk: chunk

    wait_until(lambda: cursor.held_item == ada["b"])
    assert cursor.click(cell("bag", 2, 0)).item.id == ada.ids["a"]
    assert ada.picture() == ["b.a"]


def test_a_move_that_never_arrived_keeps_the_hold_for_another(ada, cursor_of, lossy):
    client, proxy = lossy
    cursor = cursor_of(ada.fill("a.."), client=client)
    cursor.pick_up(ada["a"])
    item_id = ada.ids["a"].encode()
    proxy.edit_request = lambda chunk: None if item_id in chunk else chunk

    with pytest.raises(errors.Unavailable):
        cursor.click(cell("bag", 2, 0))
    proxy.edit_request = lambda chunk: chunk
    cursor.mirror.wait_for(ada.add("gold", to="wallet"))

    assert cursor.held_item == ada["a"]
    assert cursor.click(cell("bag", 1, 0))
    assert ada.picture() == [".a."]


def test_a_snapshot_in_place_of_the_delta_still_hands_over(ada):
    ada.fill("a.b")
    before = ada.view
    move = moves.displace(before, ada["a"], ada["b"], cell("bag", 2, 0))
    waiting = Hold.of(move.item).sending("mine", move)
    answered = waiting.committed("mine", ada.apply(move.operation).revision)

    assert answered.shown(before).item == move.item
    assert answered.shown(ada.view) == Hold.of(ada["b"])


def test_a_cursor_with_an_old_claim_is_refused(ada, cursor_of):
    ada.fill("a..")
    cursor = cursor_of(ada, claim=ada.claim())
    assert cursor.drag(ada["a"], cell("bag", 1, 0))
    ada.claim()
    assert cursor.drag(ada["a"], cell("bag", 2, 0)).reason == "STALE_CLAIM"


def test_watchers_see_the_cursors_note(ada, cursor_of):
    cursor, notes = cursor_of(ada.fill("a."), note="eu-west-3"), []
    cursor.mirror.on(events.ContentsChanged, lambda change: notes.append(change.delta.note))
    cursor.drag(ada["a"], cell("bag", 1, 0))
    assert wait_until(lambda: notes) == ["eu-west-3"]


def test_chained_swaps_keep_step_with_a_busy_mirror_thread(ada, cursor_of):
    cursor, heard, done = cursor_of(ada.fill("ab")), [], threading.Event()
    cursor.pick_up(ada["a"])
    cursor.on_held_item_changed(lambda change: heard.append(change.item.id))

    def earn():
        while not done.is_set():
            ada.apply(ops.add("gold", to="wallet"))

    with ThreadPoolExecutor() as pool:
        earning = pool.submit(earn)
        try:
            actions = {cursor.click(cell("bag", 1, 0)).action for _ in range(40)}
        finally:
            done.set()
        earning.result()

    assert actions == {Action.DISPLACE}
    assert heard == [ada.ids["b"], ada.ids["a"]] * 20
