from haversack import attributes_of

AFFIXES = {"fire", "speed", "leech"}


def test_gear_is_found_socketed_rerolled_hoarded_and_broken(game):
    game("ada join")
    game("bo join")
    assert "1 sword, 1 kings_band" in game("ada kill zombie_king king-1", through_a_crash=True)
    assert game.refusal("bo take sword") == "RESERVED"
    assert [game(f"ada take {each}") for each in ("sword", "kings_band")] == [
        "took 1 sword",
        "took 1 kings_band",
    ]
    game("ada kill zombie_king king-2")
    assert game.refusal("ada take kings_band") == "LIMIT_REACHED"

    sockets = attributes_of(game.view("ada").first("sword"))["slots"]
    assert [game("ada socket ruby sword") == "socketed ruby" for _ in range(4)] == [True] * sockets + [
        False
    ] * (4 - sockets)
    game("ada wear sword")

    game.change_content(
        ("set: {fire: [3, 9]}", "set: {fire: [30, 90]}"),
        ("weight: 4,", "weight: 0.000001,"),
        ("weight: 1,", "weight: 0.000001,"),
    )
    assert game("ada reroll sword", through_a_crash=True).startswith("cleansed, flaming")
    attributes = attributes_of(game.view("ada").first("sword"))
    assert attributes["fire"] >= 30 and len(AFFIXES & attributes.keys()) <= 2
    assert game.view("ada").count("chaos_orb") == 4

    assert [game("ada buy stash_tab") for _ in range(3)] == ["bought stash_tab"] * 3
    assert game.refusal("ada buy stash_tab") == "LIMIT_REACHED"
    game("ada stash kings_band")
    assert game.view("ada").first("kings_band").position.container.startswith("@")

    tries = 1
    while game("ada upgrade sword") != "broken":
        tries += 1
    ada = game.view("ada")
    assert (ada.count("sword"), ada.count("whetstone"), ada.count("ruby", container="overflow")) == (
        0,
        200 - tries,
        sockets,
    )
