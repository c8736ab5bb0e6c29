"""The benchmark runs, at tiny sizes, and notices a wrong answer. Nothing here depends on a timing."""

import json
import math
from unittest.mock import AsyncMock

import pytest

from benchmarks import report
from benchmarks.__main__ import run
from benchmarks.kills import Find
from benchmarks.load import WrongAnswer
from benchmarks.results import Finding, Target
from benchmarks.rows import ROWS, ledger
from benchmarks.session import Session, Sizes
from benchmarks.stack import running_stack
from benchmarks.watchers import Watcher
from haversack import errors
from haversack.v1.ledger_pb2 import LEDGER_STATE_READY, LedgerStatus
from haversack.v1.state_pb2 import Item

TINY = Sizes(
    owners=16,
    tables=100,
    watched_owners=20,
    streams=4,
    large=40,
    rounds=1,
    round_seconds=0.05,
    soak_seconds=0.5,
    events=400,
    counts_instructions=False,
)


@pytest.fixture(scope="module")
async def session():
    async with running_stack() as stack:
        yield Session(stack, TINY)


@pytest.mark.server
async def test_every_row_runs_and_a_short_soak_does_not_count():
    results = await run(ROWS, TINY, against="HEAD")
    rows = json.loads(json.dumps(results))["rows"]
    assert [name for name, row in rows.items() if row["shown"]] == [row.name for row in ROWS]
    assert (rows["soak"]["met"], rows["soak"]["flaw"]) == (False, "only 0.5 seconds")
    assert results["sizing"]["Moves a second"] == [1000, 10_000, 100_000]
    met = sum(row["met"] is True for row in rows.values())
    assert report.as_text(results).splitlines()[-1] == f"{met} of 17 targets met"


def test_a_target_is_met_only_by_a_sound_figure_within_its_bound():
    least, most = Target("{}", at_least=3), Target("{}", at_most=3)
    figures = [Finding("", value) for value in (2.9, 3, 3.1, math.nan, None)] + [
        Finding("", 3, flaw="resyncs")
    ]
    assert [least.is_met_by(each) for each in figures] == [False, True, True, False, False, False]
    assert [most.is_met_by(each) for each in figures] == [True, True, False, False, False, False]


@pytest.mark.server
async def test_a_replayed_move_is_a_wrong_answer(session):
    mover = await session.fresh_mover(1)
    move = mover.next_move()
    await mover.make([move])
    with pytest.raises(WrongAnswer, match="replayed: true"):
        await mover.make([move])


@pytest.mark.server
async def test_a_move_that_changes_nothing_is_a_wrong_answer(session):
    mover = await session.fresh_mover(1)
    move = mover.next_move()
    with pytest.raises(WrongAnswer, match="moving"):
        await mover.make([move._replace(y=move.from_y)])


@pytest.mark.server
async def test_a_refusal_in_a_batch_is_a_wrong_answer(session):
    mover = await session.fresh_mover(1)
    with pytest.raises(WrongAnswer, match="INVALID_POSITION"):
        await mover.make([mover.next_move(), mover.next_move()._replace(x=99)])


@pytest.mark.server
async def test_a_failed_pickup_is_a_wrong_answer(session):
    (player,), (zone,) = await session.create("player", 1), await session.create("zone", 1)
    with pytest.raises(WrongAnswer, match="ITEM_NOT_FOUND"):
        await (await session.hunter(1)).pick_up([Find(player.owner, zone.owner, Item(id="gone", count=1))])


@pytest.mark.server
async def test_a_lag_that_could_not_be_read_is_not_reported(session, monkeypatch):
    monkeypatch.setattr(session.stack, "level_ledgers", AsyncMock())
    monkeypatch.setattr(session.stack.loot, "get_ledger", AsyncMock(side_effect=errors.Unavailable("away")))
    with pytest.raises(errors.Unavailable, match="away"):
        await ledger.feed_delay(session)


@pytest.mark.server
async def test_a_ledger_that_never_catches_up_ends_the_run(session, monkeypatch):
    behind = LedgerStatus(state=LEDGER_STATE_READY, lag_seconds=7)
    monkeypatch.setattr(session.stack.inventory, "get_ledger", AsyncMock(return_value=behind))
    monkeypatch.setattr("benchmarks.stack.LEVELLING_SECONDS", 0)
    with pytest.raises(TimeoutError, match="lag_seconds: 7"):
        await session.stack.level_ledgers()


@pytest.mark.server
async def test_a_watcher_counts_a_second_snapshot_as_a_resync(session):
    inventory, (player,) = session.stack.inventory, await session.create("player", 1)
    deltas = []
    watcher = Watcher(inventory, [player.owner], deltas.append)
    await watcher.read_to_heartbeat()
    await inventory.import_owner(await inventory.export_owner(player.owner), overwrite=True)
    while not watcher.resyncs:
        await watcher.read_to_heartbeat()
    watcher.stream.cancel()
    assert (watcher.resyncs, deltas) == (1, [])
