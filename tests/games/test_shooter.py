from tests.helpers.waiting import wait_until


def test_a_raid_a_death_and_the_insurance(game):
    game("ada join")
    game("bo join")
    assert game("ada search toolbox shed").startswith("found")
    assert game.refusal("ada buy scope") == "NOT_ENOUGH"  # The junk is not in the stash yet.
    assert game("ada extract").count("1 ") == 2
    assert game("ada buy scope", through_a_crash=True) == "bought scope"
    game("ada search toolbox garage")
    game("ada extract")
    assert game.refusal("ada buy scope") == "LIMIT_REACHED"
    assert game.refusal("ada secure scope") == "NOT_ACCEPTED"
    assert game("ada attach scope carbine") == "attached scope"
    for definition in ("carbine", "rig"):
        game("ada buy policy")
        assert game(f"ada insure {definition}") == f"insured {definition}"

    game.change_content(
        ("  rig:\n    name", "  vest:\n    renamed_from: [rig]\n    name"),
        ("item: rig", "item: vest"),
        ("rig: {buy", "vest: {buy"),
    )
    game("ada search safe bank", through_a_crash=True)
    cash = game.view("ada").first("rouble").count
    assert game("ada secure rouble") == "secured rouble"
    assert game("ada die body-1", through_a_crash=True) == "died"
    assert game.view("ada").items("gear") == []
    assert game.view("ada").count("rouble") == 19_000 + cash

    assert game("bo take body-1 magazine") == "took magazine"
    assert game("ada end_raid body-1") == "on its way: carbine, vest"
    wait_until(lambda: len(game.view("ada").items("mail")) == 2)
    assert game("ada mail") == "claimed carbine, vest"
    ada = game.view("ada")
    assert [part.definition for part in ada.parts(ada.first("carbine"))] == ["scope"]
    assert (ada.count("round"), game.view("bo").count("round")) == (0, 60)
    assert game("ada sell carbine") == "sold for 3800"
