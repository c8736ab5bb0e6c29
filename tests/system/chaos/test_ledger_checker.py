"""The checker passes a sound history and feed, and fails them with one fault in either."""

import pytest

from chaos.checker.ledger import Ledger
from chaos.checker.rolls import Rolls
from chaos.checker.verdict import Promise, Verdict
from haversack.v1 import loot_pb2
from haversack.v1.economy_pb2 import EconomyDay, Holding
from haversack.v1.history_pb2 import FeedRecord, HistoryEntry
from haversack.v1.inventory_pb2 import ReadFeedResponse
from haversack.v1.state_pb2 import Item, Snapshot


def entry(entry_id, request, amount):
    return HistoryEntry(id=entry_id, owner="ada", note=request, amount=amount, item={"definition": "gold"})


START, GIVEN, TAKEN = entry("1", "", 10), entry("2", "trade", -3), entry("3", "trade", 5)
SOUND = [START, GIVEN, TAKEN]
STRAY = entry("4", "refused", 7)


@pytest.fixture
def verdict():
    return Verdict()


@pytest.fixture
def ledger(verdict):
    """Ada began with 10 gold, and has traded 3 of it for 5."""
    ledger = Ledger(verdict, [Snapshot(owner="ada", items=[Item(definition="gold", count=10)])])
    ledger.acknowledged("trade", [("ada", "gold", -3), ("ada", "gold", 5)])
    return ledger


def send(ledger, *happenings):
    """One message. Each happening is an entry, or the fields of another kind of record."""
    records = [
        FeedRecord(**{"position": position} | (each if isinstance(each, dict) else {"entry": each}))
        for position, each in enumerate(happenings, ledger.feed.position + 1)
    ]
    ledger.feed.hear(ReadFeedResponse(records=records, resume_token=f"after-{records[-1].position}"))


@pytest.mark.parametrize("faulty", ["history", "the feed", "both"])
@pytest.mark.parametrize(
    ("entries", "is_sound", "forgotten"),
    [
        pytest.param(SOUND, True, 0, id="sound"),
        pytest.param([START, GIVEN], False, 1, id="a gain skipped"),
        pytest.param([GIVEN, TAKEN], False, 1, id="the starting items skipped"),
        pytest.param([START, entry("2", "trade", 2)], False, 2, id="only the net amount"),
        pytest.param([*SOUND, entry("4", "trade", 5)], False, 0, id="a gain twice"),
        pytest.param([*SOUND, STRAY], False, 0, id="a refused gain"),
        pytest.param([*SOUND, entry("4", "refused", 0)], False, 0, id="a refused split"),
        pytest.param([*SOUND, entry("4", "", 1)], False, 0, id="an adjustment"),
        pytest.param([*SOUND, entry("4", "", 0)], True, 0, id="a refit's split"),
    ],
)
def test_each_view_must_hold_what_was_acknowledged_once_and_nothing_else(
    verdict, ledger, faulty, entries, is_sound, forgotten
):
    send(ledger, *(SOUND if faulty == "history" else entries))
    ledger.judge({"ada": SOUND if faulty == "the feed" else entries})
    assert (not verdict.breaches, verdict.forgotten) == (is_sound, forgotten)


def test_a_fault_counts_once(verdict, ledger):
    send(ledger, START, GIVEN)
    ledger.judge({"ada": [START, GIVEN]})
    breaches = verdict.breaches.total()
    ledger.judge({"ada": []})
    assert (verdict.forgotten, verdict.breaches.total()) == (1, breaches)


@pytest.mark.parametrize(
    ("fed", "problem"),
    [
        pytest.param([START, STRAY, {"undone": STRAY}, GIVEN, TAKEN], None, id="a lost try is undone"),
        pytest.param([{"publication": {"version": 2}}, *SOUND], None, id="a publication"),
        pytest.param([*SOUND, {"undone": TAKEN}], "should have 5", id="an acknowledged gain is undone"),
        pytest.param([*SOUND, {"undone": STRAY}], "did not stand", id="what never came is undone"),
        pytest.param([*SOUND, TAKEN], "twice", id="a record comes again"),
        pytest.param([START, TAKEN, GIVEN], "differ", id="an owner's order is changed"),
        pytest.param([START, GIVEN, {"entry": TAKEN, "position": 2}], "position 2 after 2", id="a position"),
        pytest.param([*SOUND, {"gap": {"until_ms": 1}}], "kind gap", id="a gap"),
    ],
)
def test_the_feed_must_come_to_the_history(verdict, ledger, fed, problem):
    send(ledger, *fed)
    ledger.judge({"ada": SOUND})
    problems = "\n".join(verdict.examples[Promise.REMEMBERED])
    assert problem in problems if problem else not problems


def test_a_reader_that_loses_its_place_drops_what_came_after_the_last_good_token(verdict, ledger):
    send(ledger, START)
    send(ledger, GIVEN)
    ledger.feed.go_back()
    assert ledger.feed.token == "after-1"
    send(ledger, GIVEN, TAKEN)
    ledger.judge({"ada": SOUND})
    assert (not verdict.breaches, ledger.feed.token) == (True, "after-3")


def test_the_feed_may_not_lose_a_place_that_redis_was_trimmed_to(verdict, ledger):
    send(ledger, *SOUND)
    ledger.judge({"ada": SOUND})
    ledger.feed.go_back()
    assert (set(verdict.breaches), ledger.feed.token) == ({Promise.REMEMBERED}, "")


@pytest.mark.parametrize(
    ("holders", "is_sound"),
    [({"ada": 12}, True), ({"ada": 11}, False), ({}, False), ({"ada": 12, "bo": 1}, False)],
)
def test_the_holders_must_be_what_the_requests_add_up_to(verdict, ledger, holders, is_sound):
    ledger.judge_holders("gold", [Holding(owner=owner, count=count) for owner, count in holders.items()])
    assert (not verdict.breaches) == is_sound


@pytest.mark.parametrize(
    ("days", "is_sound"),
    [
        ([("gold", 10), ("gold", 12)], True),
        ([("gold", 12), ("gold", 10)], False),
        ([], False),
        ([("gold", 12), ("ring", 1)], False),
    ],
)
def test_the_last_days_supply_must_be_what_the_requests_add_up_to(verdict, ledger, days, is_sound):
    ledger.judge_economy([EconomyDay(definition=definition, supply=supply) for definition, supply in days])
    assert (not verdict.breaches) == is_sound


def roll(roll_id, status="DELIVERED", seed=7):
    return {
        "roll": loot_pb2.RollRecord(id=roll_id, receiver="ada", status=f"ROLL_STATUS_{status}", seed=seed)
    }


@pytest.mark.parametrize(
    ("fed", "problem", "forgotten"),
    [
        pytest.param([roll("won")], None, 0, id="sound"),
        pytest.param([roll("refused", "VOIDED"), roll("won")], None, 0, id="a refused roll is voided"),
        pytest.param([roll("won", "IN_DOUBT"), roll("won")], None, 0, id="a doubt is settled"),
        pytest.param([], "lacks 1 rolls", 1, id="skipped"),
        pytest.param([roll("won"), {"undone": roll("won")["roll"]}], "lacks 1 rolls", 1, id="undone"),
        pytest.param([roll("won"), roll("won")], "twice", 0, id="twice"),
        pytest.param([roll("won", seed=8)], "not what", 0, id="changed"),
        pytest.param([roll("won", "VOIDED")], "not what", 0, id="voided though given"),
        pytest.param([roll("won"), roll("stray")], "roll stray", 0, id="given to nobody"),
    ],
)
def test_loots_feed_must_hold_each_given_roll_once_and_no_other(verdict, fed, problem, forgotten):
    rolls = Rolls(verdict)
    rolls.acknowledged(roll("won")["roll"])
    records = [loot_pb2.RollFeedRecord(position=position, **each) for position, each in enumerate(fed, 1)]
    rolls.feed.hear(loot_pb2.ReadRollFeedResponse(records=records))
    rolls.judge_feed()
    rolls.judge_feed()
    problems = "\n".join(verdict.examples[Promise.REMEMBERED])
    assert problem in problems if problem else not problems
    assert verdict.forgotten == forgotten
