"""What a mirror announces when its stream breaks, and when owners come and go."""

import asyncio

import pytest

from haversack import AsyncInventory, AsyncMirror, Inventory, Mirror, errors, events, ops
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until


def record(mirror, kind=events.Event):
    heard = []
    mirror.on(kind, heard.append)
    return heard


def test_an_outage_is_announced_once_and_its_end_comes_after_what_was_missed(ada, service):
    with (
        Proxy(service.address) as proxy,
        Inventory(proxy.address) as client,
        Mirror(client, [ada.id]) as mirror,
    ):
        heard, attempts = record(mirror), []
        mirror.on(events.Disconnected, lambda _: heard.append(mirror.live))
        proxy.edit_request = attempts.append  # It returns None, which cuts each connection.
        proxy.cut_connections()
        wait_until(lambda: len(attempts) >= 3)
        ada.add("gold")
        proxy.edit_request = lambda chunk: chunk
        mirror.wait_until(lambda: events.Reconnected() in heard)
    lost, was_live, *rest = heard
    assert (type(lost), type(lost.error), was_live) == (events.Disconnected, errors.Unavailable, False)
    assert [type(event) for event in rest] == [events.ItemAdded, events.ContentsChanged, events.Reconnected]


def test_a_stream_that_falls_silent_is_announced(ada, shared):
    service = shared.start("inventory", heartbeat_seconds=0.1)
    with Proxy(service.address) as proxy, Inventory(proxy.address, timeout=30) as client:
        mirror = Mirror(client, [ada.id])
        lost = record(mirror, events.Disconnected)
        with mirror:
            proxy.silence_connections()
            wait_until(lambda: lost)
    assert "no heartbeat" in lost[0].error.message


def test_a_stream_that_is_refused_in_an_outage_is_announced_too(ada, shared, service):
    guarded = shared.start("inventory", reader_tokens="another-secret-0123456789")
    with (
        Proxy(service.address) as proxy,
        Inventory(proxy.address) as client,
        Mirror(client, [ada.id]) as mirror,
    ):
        lost = record(mirror, events.Disconnected)
        proxy.redirect(guarded.address)
        wait_until(lambda: len(lost) == 2)
        assert [type(event.error) for event in lost] == [errors.Unavailable, errors.Unauthenticated]
        with pytest.raises(errors.Unauthenticated):
            mirror.wait_until(lambda: mirror.live)


async def test_an_owner_that_leaves_and_comes_straight_back_is_announced_afresh(ada, service):
    sword = ada.give("sword")
    async with AsyncInventory(service.address) as client, AsyncMirror(client, [ada.id]) as mirror:
        heard = record(mirror)
        mirror.unfollow(ada.id)
        await mirror.follow(ada.id)
        assert heard == [
            events.ItemAdded(ada.id, sword),
            events.ContentsChanged(ada.id, mirror[ada.id], None),
        ]


async def test_a_wait_ends_when_its_owner_leaves(ada, service):
    async with AsyncInventory(service.address) as client, AsyncMirror(client, [ada.id]) as mirror:
        never_shown = await client.apply(ada.id, ops.add("gold"), dry_run=True)
        waiting = asyncio.create_task(mirror.wait_for(never_shown))
        await asyncio.sleep(0)
        assert not waiting.done()
        mirror.unfollow(ada.id)
        await waiting


BAD_IDS = {
    "{x}": errors.InvalidRequest,
    "": errors.InvalidRequest,
    "a\n": errors.InvalidRequest,
    "\ud800": errors.InvalidRequest,
    "a" * 129: errors.LimitExceeded,
}


def test_a_bad_id_in_an_outage_is_refused_at_once_and_stops_no_later_stream(ada, bo, service):
    with (
        Proxy(service.address) as proxy,
        Inventory(proxy.address) as client,
        Mirror(client, [ada.id]) as mirror,
    ):
        proxy.edit_request = lambda chunk: None
        proxy.cut_connections()
        for bad, refusal in BAD_IDS.items():
            with pytest.raises(refusal):
                mirror.follow(bo.id, bad)
        proxy.edit_request = lambda chunk: chunk
        mirror.wait_for(ada.add("gold"))
        assert (mirror[ada.id].count("gold"), mirror.get(bo.id)) == (1, None)
