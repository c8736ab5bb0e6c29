"""Each part of the checker passes a sound record, and fails the same record with one fault in it."""

import ast
import sys
from pathlib import Path

import pytest

import chaos.checker
import chaos.content
from chaos.checker.commits import Commits
from chaos.checker.geometry import judge_layout
from chaos.checker.holdings import Holdings
from chaos.checker.limits import judge_limits
from chaos.checker.mirror import Mirror
from chaos.checker.records import Move, Records
from chaos.checker.rolls import Rolls
from chaos.checker.verdict import Promise, Verdict
from haversack.v1 import errors_pb2, loot_pb2, state_pb2
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.state_pb2 import Delta, Item, Snapshot


@pytest.fixture
def verdict():
    return Verdict()


def gold(count, item_id="pile"):
    return Item(id=item_id, definition="gold", count=count)


def ada(*items, at="1a"):
    return Snapshot(owner="ada", revision=int(at[0]), commit_id=at, items=items)


def delta(parent, commit, request="", **changes):
    ids = {"parent_commit_id": parent, "commit_id": commit, "revision": int(commit[0])}
    return Delta(owner="ada", note=request, **ids, **changes)


@pytest.mark.parametrize(("held", "duplicated", "lost"), [(15, 0, 0), (20, 5, 0), (12, 0, 3)])
def test_holdings_must_be_what_was_acknowledged_and_a_fault_counts_once(verdict, held, duplicated, lost):
    holdings = Holdings(verdict, [ada(gold(10))])
    holdings.book([("ada", "gold", 5)])
    for _ in range(2):
        holdings.judge([ada(gold(held))])
    assert (verdict.duplicated, verdict.lost, verdict.breaches.total()) == (duplicated, lost, held != 15)


@pytest.mark.parametrize(
    ("definition", "most", "position"),
    [
        ("key", 3, {"container": "mail"}),
        ("charm", 1, {"container": "gear", "slot": "neck"}),
        ("ore", 10, {"container": "gear", "slot": "belt"}),
        ("bone", 25, {"container": "@q"}),
        ("sword", 4, {"container": "bag"}),
    ],
)
def test_a_player_may_reach_a_limit_and_not_pass_it(verdict, definition, most, position):
    for count in (most, most + 1):
        items = [
            Item(id="q", definition="quiver"),
            Item(definition=definition, count=count, position=position),
        ]
        judge_limits(verdict, Snapshot(info={"template": "player"}, items=items))
        assert verdict.breaches.total() == count - most


def test_an_id_may_not_be_in_two_owners(verdict):
    owners = [ada(gold(1)), Snapshot(owner="bo", items=[gold(1)])]
    Holdings(verdict, owners).judge(owners)
    assert verdict.examples[Promise.CONSERVED] == ["item pile is in both ada and bo"]


@pytest.mark.parametrize(
    ("watched", "head", "broken"),
    [
        pytest.param([], "2a", set(), id="sound"),
        pytest.param([delta("1a", "2b", "buy")], "2a", set(), id="an unconfirmed try was undone"),
        pytest.param([delta("2a", "3a")], "3a", set(), id="a refit followed"),
        pytest.param([], "1a", {Promise.CONSERVED}, id="rolled back"),
        pytest.param([], "2b", {Promise.CONSERVED}, id="overwritten"),
        pytest.param([delta("2a", "3a", "buy")], "3a", {Promise.CONSERVED}, id="applied twice"),
        pytest.param([delta("2a", "3a", "refused")], "3a", {Promise.ATOMIC}, id="a refusal left a commit"),
    ],
)
def test_the_past_must_hold_each_acknowledged_request_once_and_no_other(verdict, watched, head, broken):
    commits = Commits(verdict, [ada()])
    commits.acknowledged("buy", [delta("1a", "2a", "buy")])
    for each in watched:
        commits.saw(each)
    commits.judge([ada(at=head)])
    assert set(verdict.breaches) == broken


@pytest.mark.parametrize(("reason", "broken"), [("NO_ROOM", set()), ("INTERNAL", {Promise.ATOMIC})])
def test_a_refusal_must_give_a_reason_that_play_can_cause(verdict, reason, broken):
    refusal = errors_pb2.Refusal(reason=f"REASON_{reason}", message="why")
    Records(verdict, [ada()]).add_answer(Move(Transaction(request_id="buy")), refusal)
    assert set(verdict.breaches) == broken


@pytest.mark.parametrize(
    ("heard", "broken"),
    [
        pytest.param(delta("1a", "2a", changed=[gold(7)]), set(), id="sound"),
        pytest.param(delta("1b", "2a", changed=[gold(7)]), {Promise.MIRRORED}, id="a gap"),
        pytest.param(delta("1a", "2a", changed=[gold(8)]), {Promise.MIRRORED}, id="other content"),
        pytest.param(
            delta("1a", "2a", changed=[gold(7)], cause="CAUSE_REFIT"), {Promise.KEPT}, id="a lossy refit"
        ),
    ],
)
def test_a_mirror_must_reach_the_servers_state_by_gapless_deltas(verdict, heard, broken):
    mirror = Mirror(verdict, ada(gold(10)))
    mirror.apply(heard)
    mirror.judge(ada(gold(7), at="2a"))
    assert set(verdict.breaches) == broken


@pytest.mark.parametrize(("x", "y", "fits"), [(1, 1, True), (1, 0, False), (0, 1, False), (2, 0, False)])
def test_items_must_lie_inside_their_grid_and_apart(verdict, x, y, fits):
    """A quarter turn leaves the hook's gap at the bottom right of a 2×2 bag."""

    def lying(definition, **cell):
        return Item(definition=definition, count=1, position={"container": "bag", "cell": cell})

    bag = {"id": "bag", "spec": {"kind": state_pb2.CONTAINER_KIND_GRID, "width": 2, "height": 2}}
    rules = {"hook": {"shape": ["#.", "##"]}, "ring": {"width": 1, "height": 1}}
    items = [lying("hook", rotation=1), lying("ring", x=x, y=y)]
    judge_layout(verdict, Snapshot(containers=[bag], definitions=rules, items=items))
    assert (not verdict.breaches) == fits


def wish(before, won, after):
    return loot_pb2.RollRecord(
        id=f"after-{before}",
        player="ada",
        status=loot_pb2.ROLL_STATUS_DELIVERED,
        results=[{"items": [{"definition": item}]} for item in won],
        pity_before={"ring": before},
        pity_after={"ring": after},
    )


FIRST, SECOND = wish(0, ["ore", "ore"], 2), wish(2, ["ring", "ore"], 1)


@pytest.mark.parametrize(
    ("given", "logged", "stored", "is_sound"),
    [
        pytest.param([FIRST, SECOND], None, 1, True, id="sound"),
        pytest.param([FIRST, wish(1, ["ore"], 3)], None, 3, False, id="a step taken twice"),
        pytest.param([FIRST, wish(2, ["ore"], 4)], None, 4, False, id="a step skipped"),
        pytest.param([wish(0, ["ore"] * 8, 8)], None, 8, False, id="a certain hit missed"),
        pytest.param([FIRST], None, 3, False, id="a wrong counter"),
        pytest.param([FIRST], [FIRST, SECOND], 1, False, id="a roll that nobody was given"),
        pytest.param([FIRST, SECOND], [FIRST], 2, False, id="a roll that is not logged"),
    ],
)
def test_the_log_must_hold_the_rolls_given_and_follow_the_pity(verdict, given, logged, stored, is_sound):
    rolls = Rolls(verdict)
    for roll in given:
        rolls.acknowledged(roll)
    rolls.judge_log("ada", logged or given, {"ring": stored})
    assert (not verdict.breaches) == is_sound


@pytest.mark.parametrize(("won", "counted", "is_sound"), [(5, 5, True), (6, 6, False), (3, 2, False)])
def test_a_limit_must_hold_and_be_counted(verdict, won, counted, is_sound):
    rolls = Rolls(verdict)
    rolls.acknowledged(roll := wish(0, ["charm"] * won, won))
    rolls.judge_log("ada", [roll], {"ring": won, "limit:charm": counted})
    assert (not verdict.breaches) == is_sound


@pytest.mark.parametrize(("again", "is_sound"), [(FIRST, True), (SECOND, False)])
def test_a_roll_must_replay(verdict, again, is_sound):
    Rolls(verdict).judge_replay(FIRST, loot_pb2.RollResponse(results=again.results, pity=FIRST.pity_after))
    assert (not verdict.breaches) == is_sound


@pytest.mark.parametrize(("shown", "is_sound"), [(0.5, True), (0.3, False)])
def test_items_must_fall_as_often_as_the_odds_say(verdict, shown, is_sound):
    odds = loot_pb2.GetOddsResponse(items=[{"definition": item, "chance": shown} for item in ("ore", "bone")])
    rolls = Rolls(verdict)
    rolls.count(wish(0, ["ore", "bone"] * 500, 0), odds)
    rolls.judge_odds()
    assert (not verdict.breaches) == is_sound


def test_the_checker_shares_only_the_generated_messages_with_the_services():
    imported = set()
    for file in [*Path(chaos.checker.__file__).parent.glob("*.py"), Path(chaos.content.__file__)]:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    foreign = {name for name in imported if name.split(".")[0] not in sys.stdlib_module_names}
    assert {".".join(name.split(".")[:2]) for name in foreign} == {
        "chaos.checker",
        "chaos.content",
        "haversack.v1",
    }
