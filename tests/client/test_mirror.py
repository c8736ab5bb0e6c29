"""The SDK's mirror: its queries and its events, blocking and async."""

import asyncio

import pytest

from haversack import AsyncInventory, AsyncMirror, Inventory, Mirror, errors, events, ops
from haversack.ops import cell
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until


@pytest.fixture
def mirror(inventory, ada):
    with Mirror(inventory, [ada.id]) as started:
        yield started


def record(mirror, kind=events.Event):
    heard = []
    mirror.on(kind, heard.append)
    return heard


def test_a_view_answers_questions_about_a_grid(ada, mirror):
    ada.fill(".....",
             ".BB.s",
             ".BB.s", s="dagger")  # fmt: skip
    mirror.wait_for(ada.add("arrow", 120, to="stash"))
    view, square = mirror[ada.id], ada["B"]
    assert [item.definition for item in view.items()] == ["r2x2", "dagger", "arrow", "arrow"]
    assert (view.item_at("bag", 2, 2), view.item_at("bag", 0, 0), view.item_at("bag", 9, 9)) == (
        square,
        None,
        None,
    )
    assert (view.first("arrow").count, view.first(tag="item.weapon"), view.first("gold")) == (
        100,
        ada["s"],
        None,
    )
    assert (view.count("arrow"), view.count("arrow", container="bag")) == (120, 0)
    assert (view.is_free("bag", 2, 1, (2, 2)), view.is_free("bag", 2, 1, (2, 2), ignoring=[square.id])) == (
        False,
        True,
    )
    assert [view.is_free("bag", x, 0, view.rules(ada["s"]), rotation=1) for x in (-1, 3, 4)] == [
        False,
        True,
        False,
    ]
    assert (view.index_of("bag", 1, 1), view.cell_of("bag", 14)) == (6, (4, 2))
    for outside in (lambda: view.index_of("bag", 5, 0), lambda: view.cell_of("bag", 15)):
        with pytest.raises(IndexError):
            outside()


def test_a_view_never_changes(ada, mirror):
    before = mirror[ada.id]
    mirror.wait_for(ada.add("gold"))
    assert (before.items(), len(mirror[ada.id].items())) == ([], 1)


def test_events_say_what_was_added_changed_and_removed(ada, mirror):
    heard = record(mirror)
    sword = ada.give("sword")
    ada.place(sword, cell("bag", 3, 3))
    ada.using(note="broke").remove(sword)
    mirror.wait_until(lambda: len(heard) == 6)
    added, _, moved, _, removed, contents = heard
    assert (type(added), added.item) == (events.ItemAdded, sword)
    assert (type(moved), moved.before, moved.item.position) == (events.ItemChanged, sword, cell("bag", 3, 3))
    assert (type(removed), removed.item) == (events.ItemRemoved, moved.item)
    assert (contents.view.items(), contents.delta.note) == ([], "broke")


def test_a_deletion_removes_every_item_and_a_rebirth_adds_the_new_ones(ada, mirror, inventory):
    mirror.wait_for(ada.add("sword"))
    heard = record(mirror)
    inventory.delete(ada.id)
    mirror.wait_until(lambda: len(heard) == 2)
    assert ([type(event) for event in heard], mirror.get(ada.id)) == (
        [events.ItemRemoved, events.ContentsChanged],
        None,
    )
    with pytest.raises(KeyError, match="does not exist"):
        mirror[ada.id]
    created = inventory.create(ada.id, "recruit")
    mirror.wait_until(lambda: len(heard) == 3 + len(created.items))
    assert [event.item for event in heard[2:-1]] == list(created.items)


def test_no_room_comes_only_from_the_callers_own_real_refusals(ada, mirror, second_replica):
    heard = record(mirror, events.NoRoom)
    ada.fill("a")
    ada.refuses(errors.NoRoom, ops.add("sword"), dry_run=True)
    ada.refuses(errors.NotEnough, ops.remove(ops.of("gold", 1)))
    with pytest.raises(errors.NoRoom):
        second_replica.apply(ada.id, ops.add("sword"))
    own = ada.refuses(errors.NoRoom, ops.add("sword"))
    assert heard == [events.NoRoom(ada.id, own)]


def test_a_listener_that_fails_or_leaves_does_not_disturb_the_others(ada, mirror, caplog):
    mirror.on(events.ItemAdded, lambda event: 1 / 0)
    left = []
    mirror.on(events.ItemAdded, left.append)()
    heard = record(mirror, events.ItemAdded)
    ada.add("gold")
    mirror.wait_until(lambda: heard)
    assert (left, "ZeroDivisionError" in caplog.text) == ([], True)


def test_owners_can_be_followed_and_dropped_without_reading_the_others_again(ada, bo, mirror):
    view = mirror[ada.id]
    mirror.follow(bo.id)
    assert (mirror[ada.id] is view, mirror[bo.id].revision) == (True, 1)
    with pytest.raises(errors.InvalidRequest):
        mirror.follow("{bad}")
    mirror.unfollow(ada.id, bo.id)
    assert mirror.get(ada.id) is None
    ada.add("gold")
    mirror.follow(ada.id)
    assert mirror[ada.id].count("gold") == 1


def test_a_mismatch_makes_a_stale_mirror_resync(ada, shared):
    service = shared.start("inventory", heartbeat_seconds=3600)
    with (
        Proxy(service.address) as proxy,
        Inventory(proxy.address) as client,
        Mirror(client, [ada.id]) as mirror,
    ):
        swallowed = []
        proxy.edit_reply = lambda chunk: (
            swallowed.append(chunk) or b"" if b"unheard" in chunk and not swallowed else chunk
        )
        ada.using(note="unheard").add("gold")
        wait_until(lambda: swallowed)
        with pytest.raises(errors.RevisionMismatch) as mismatch:
            client.apply(ada.id, ops.add("ring"), expected_revision=mirror[ada.id].revision)
        mirror.wait_for_revision(ada.id, mismatch.value.revision)
        assert mirror[ada.id].count("gold") == 1


async def test_the_async_sdk_plays_the_same_game(ada, zone, service):
    tasks_before = asyncio.all_tasks()  # Every test shares the loop.
    async with AsyncInventory(service.address) as client, AsyncMirror(client, [ada.id]) as mirror:
        heard = record(mirror, events.ItemAdded)
        await mirror.follow(zone.id)
        player = client.owner(ada.id)
        await asyncio.gather(*(player.add("gold") for _ in range(50)))
        dropped = await player.using(counterparty=zone.id).exchange(
            give=ops.of("gold", 20), give_to=ops.point("ground", 0, 0)
        )
        await mirror.wait_for(dropped)
        assert (mirror[ada.id].count("gold"), mirror[zone.id].count("gold"), len(heard)) == (30, 20, 2)
        assert mirror[ada.id].to_snapshot() == await client.get(ada.id)
        assert [owner async for owner in client.list_owners(ada.id)] == [ada.id]
        with pytest.raises(errors.NotEnough) as refusal:
            await player.remove(ops.of("gold", 31))
        assert (refusal.value.operation, refusal.value.revision) == (0, dropped.revision)
    # grpcio's own task for a cancelled stream ends only when its core reports the status.
    await asyncio.gather(*(task for task in asyncio.all_tasks() - tasks_before if "_AioCall." in repr(task)))
    assert asyncio.all_tasks() - tasks_before == set()


async def test_a_mirror_that_cannot_start_says_why(service):
    async with AsyncInventory(service.address) as client:
        with pytest.raises(errors.InvalidRequest, match="braces"):
            await AsyncMirror(client, ["{bad}"]).start()
