from tests.loot.game import Game


def test_a_roll_is_on_the_feed(store, deployment):
    game = Game(deployment)
    roll = game.loot.grant(game.owner(), table="wish").roll
    assert [each.roll for each in game.loot.feed(kinds=[roll.kind])] == [roll]
    assert game.loot.get_ledger().position and game.loot.adopt_ledger().position
