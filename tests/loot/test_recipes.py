"""The manual's recipes on the real services. tests/docs checks the odds that it prints for them."""

import pytest

from haversack import attributes_of, ops
from haversack_tools.pack import load_pack
from haversack_tools.pack.publishing import publish_pack
from tests.docs import pages
from tests.helpers.deployment import Deployment
from tests.loot.game import Game, won

PLAYER = "templates: {player: {containers: {bag: {kind: list}, stash: {kind: list}}}}"


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    pack, recipes = tmp_path_factory.mktemp("recipes"), pages.read("docs/loot.md").partition("## Recipes")[2]
    for number, block in enumerate([*pages.blocks(recipes, "yaml"), PLAYER]):
        (pack / f"{number}.yaml").write_text(block)
    with Deployment(redis_url, tmp_path_factory.mktemp("logs")) as deployment:
        game = Game(deployment)
        publish_pack(load_pack(pack), game.inventory, game.loot)
        yield game


def draws(game, table, count, **options):
    return game.loot.grant(game.owner(), table=table, draws=count, seed=1, free=True, **options).roll


def test_five_percent_each(game):
    assert won(draws(game, "wolf", 300)) == dict.fromkeys(("pelt", "fang", "claw"), pytest.approx(15, abs=10))


def test_a_boss_with_a_capped_drop(game):
    assert max(len(result.items) for result in draws(game, "countess", 100).results) == 6


def test_a_rare_item_with_affixes(game):
    low, high = (
        [attributes_of(each.items[0]) for each in draws(game, "rare_sword", 100, level=n).results]
        for n in (19, 20)
    )
    assert ({"leech" in each for each in low}, {"leech" in each for each in high}) == ({False}, {False, True})
    assert {each.get("slots", 0) for each in high} == {0, 1, 2, 3}


def test_a_banner_with_a_fifty_fifty(game):
    given = [result.items[0].definition for result in draws(game, "banner", 1000).results]
    top_tier = " ".join(name for name in given if name != "helm")
    assert (top_tier.count("hero"), "shard" in top_tier, "knight knight" in top_tier) == (1, True, False)


def test_a_box(game):
    assert won(draws(game, "lucky_box", 100)) == {"hero": 1, "helm": 9, "gem": 4500}


def test_a_daily_cap(game):
    assert won(draws(game, "rift", 100)) == {"rune": 3, "shard": pytest.approx(37, abs=15)}


@pytest.mark.parametrize(
    ("time_ms", "items"), [(1_806_148_800_000, {"pelt", "egg"}), (1_806_300_000_000, {"pelt"})]
)
def test_a_weekend_event(game, time_ms, items):
    assert won(game.loot.roll(table="boar", draws=50, seed=1, time_ms=time_ms)).keys() == items


def test_an_upgrade_that_may_break(game):
    ada = game.owner(shard=1000)
    (sword,) = game.inventory.apply(ada, ops.add("sword")).delta.added
    for tries in range(1, 100):
        game.loot.grant(ada, table="upgrade", target=sword.id, seed=tries)
        if "sword" not in game.holdings(ada):
            break
    assert game.holdings(ada) == {"shard": 1000 - 10 * tries}
