"""`haversack export` of a game that is being played."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from haversack import Inventory, errors, ops
from haversack.v1.loot_pb2 import ROLL_STATUS_DELIVERED
from haversack_tools.support import backup, cut, export_file, late_rolls
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.system.backup.states import export_keys, imbalances
from tests.tools.support.game import HERE, Game, give

PLAYERS = [f"player-{number}" for number in range(300)]
GOLD_EACH = 1000
DRAWS_TO_A_RING = 5
HANDS = 6


@pytest.fixture
def restore(redis_url, tmp_path):
    """Imports a file into an empty deployment, and returns that game."""
    with Deployment(redis_url, tmp_path) as empty:

        def run(file):
            game = Game(empty)
            job = backup.Import(file)
            job.run(game.inventory, game.loot)
            assert [(tally.refused, tally.existing) for tally in job.tallies.values()] == [([], [])] * 2
            return game

        yield run


class Crowd:
    """Players who draw, and trade swords and gold through two replicas and through short-lived mules."""

    def __init__(self, game, replicas):
        self.game, self.replicas = game, replicas
        self.moves = Counter()
        self.is_over = threading.Event()

    def play(self, hand):
        dice = random.Random(hand)
        while not self.is_over.is_set():
            inventory = dice.choice(self.replicas)
            giver, taker = map(inventory.owner, dice.sample(PLAYERS, 2))
            move = dice.choice([self.sword, self.sword, self.gold, self.mule, self.draw, self.draw])
            with suppress(errors.NotEnough, errors.ItemNotFound):
                move(inventory, giver, taker, dice)
                self.moves[move.__name__] += 1

    def sword(self, inventory, giver, taker, dice):
        give(giver, taker, ops.of("sword", 1), give_to="mail")

    def gold(self, inventory, giver, taker, dice):
        give(giver, taker, ops.of("gold", dice.randint(1, 50)))

    def mule(self, inventory, giver, taker, dice):
        mule = inventory.owner(f"mule-{dice.getrandbits(64)}")
        inventory.create(mule.id, "player")
        give(giver, mule, ops.of("gold", 5))
        give(mule, taker, ops.of("gold", 5))
        inventory.delete(mule.id)

    def draw(self, inventory, giver, taker, dice):
        player = dice.choice(PLAYERS[:30])  # Few enough that most have rolls on both sides of the cut.
        self.game.loot.grant(player, table="wish", to="mail")


def test_an_export_while_300_players_trade_and_draw_has_every_item_once_and_every_roll_with_its_pity(
    game, deployment, haversack, file, restore
):
    swords = []
    for player in PLAYERS:
        outcome = game.owner(player).apply(ops.add("sword"), ops.add("gold", GOLD_EACH))
        swords += [item.id for item in outcome.delta.added if item.definition == "sword"]
    other = deployment.enter_context(Inventory(deployment.start("inventory").address, timeout=60))
    crowd = Crowd(game, [game.inventory, other])
    with ThreadPoolExecutor(HANDS) as hands:
        playing = [hands.submit(crowd.play, hand) for hand in range(HANDS)]
        try:
            wait_until(lambda: crowd.moves["draw"] > 60 or any(hand.done() for hand in playing))
            before = crowd.moves.copy()
            haversack("export", file)
            during = crowd.moves - before
        finally:
            crowd.is_over.set()
        for hand in playing:
            hand.result()
    assert set(during) == {"sword", "gold", "mule", "draw"}
    assert export_keys(deployment) == []

    copy = restore(file)
    pity = {player: copy.loot.get_pity(player) for player in PLAYERS}  # It delivers what was pending.
    owners = {owner: copy.inventory.get(owner).items for owner in copy.inventory.list_owners()}
    items = [item for held in owners.values() for item in held]
    assert sorted(item.id for item in items if item.definition == "sword") == sorted(swords)
    assert sum(item.count for item in items if item.definition == "gold") == GOLD_EACH * len(PLAYERS)
    draws = Counter()
    for player in PLAYERS:
        rings, arrows = (sum(i.count for i in owners[player] if i.definition == d) for d in ("ring", "arrow"))
        draws[player] = rings + arrows
        assert (rings, pity[player].get("ring", 0)) == divmod(draws[player], DRAWS_TO_A_RING), player
    assert before["draw"] <= draws.total() < crowd.moves["draw"]
    assert imbalances(copy.inventory) == []


def export_around(game, file, *, after_the_cut):
    """Exports, with some play between the cut and the reading of anything."""

    def progress(steps, label, total=None):
        if label == "Listing players":
            after_the_cut()
        return steps

    backup.export(game.inventory, game.loot, file, progress=progress)


def test_rolls_after_the_cut_are_left_out_with_their_pity_and_once_keys(game, file, restore):
    for _ in range(3):
        game.loot.grant("ada", table="wish")

    def play():
        game.loot.drop("cave", HERE, table="wish", player="ada")
        game.loot.grant("ada", table="wish", once_key="gift")  # The ring, which clears the counter.
        game.loot.grant("bob", table="wish")
        game.leave_pending(lambda loot: loot.grant("bob", table="wish"))

    export_around(game, file, after_the_cut=play)
    copy = restore(file)
    assert [copy.loot.get_pity(player) for player in ("ada", "bob")] == [{"ring": 3}, {}]
    assert [len(list(copy.loot.list_rolls(player))) for player in ("ada", "bob")] == [3, 0]
    assert [len(copy.inventory.get(owner).items) for owner in ("bob", "cave")] == [0, 0]
    assert not copy.loot.grant("ada", table="wish", once_key="gift").replayed


def test_a_roll_that_was_pending_at_the_cut_is_never_there_without_its_loot(game, file, restore):
    for player in ("ada", "bob"):
        game.leave_pending(lambda loot, player=player: loot.grant(player, table="wish"))
    export_around(game, file, after_the_cut=lambda: game.loot.get_pity("ada"))
    copy = restore(file)
    assert [copy.loot.get_pity(player) for player in ("ada", "bob")] == [{}, {"ring": 1}]
    assert [len(copy.inventory.get(player).items) for player in ("ada", "bob")] == [0, 1]
    assert [roll.status for roll in copy.loot.list_rolls("bob")] == [ROLL_STATUS_DELIVERED]


def test_a_roll_before_the_cut_that_was_made_from_the_pity_of_one_after_it_fails_the_export():
    steps = [late_rolls.Step("first", True, {"ring": 0}), late_rolls.Step("second", True, {"ring": 1})]
    part = {"pity": {"ring": 2}, "rolls": [], "once_keys": []}
    with pytest.raises(errors.ExportLost, match="'ada'"):
        late_rolls.without({"first"}, "ada", [part], steps, 0)


def test_an_export_whose_copies_are_gone_fails_and_leaves_no_file(game, deployment, file):
    def lose_the_copies():
        game.ada.add("gold")
        game.redis.delete(*export_keys(deployment))

    with pytest.raises(errors.ExportLost):
        export_around(game, file, after_the_cut=lose_the_copies)
    assert list(file.parent.iterdir()) == []


def test_a_second_export_fails_and_the_first_goes_on(game, haversack, file):
    def export_again():
        assert "another export is running" in haversack("export", file.with_name("second.jsonl"), status=1)

    export_around(game, file, after_the_cut=export_again)
    assert list(file.parent.iterdir()) == [file]
    assert sum(record.kind == "owner" for record in export_file.read(file)) == 4


def test_a_long_export_renews_itself(game, deployment, file, monkeypatch):
    monkeypatch.setattr(cut, "RENEWALS_IN_KEEP", 1000)

    def outlast_a_renewal():
        key = export_keys(deployment)[0]
        first = game.redis.pexpiretime(key)
        wait_until(lambda: game.redis.pexpiretime(key) > first)

    export_around(game, file, after_the_cut=outlast_a_renewal)
    assert file.exists()
