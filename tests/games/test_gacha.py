def test_a_banner_a_box_a_daily_cap_and_an_apology(game):
    game("ada join")
    assert "aurora 0.300%" in game("ada odds aurora_banner")
    game("ada pull aurora_banner 10", through_a_crash=True)
    assert game.view("ada").count("gem") == 0
    assert game.refusal("ada pull aurora_banner 1") == "NOT_ENOUGH"

    apology = "give", "--template", "player", "gem", 160 * 360, "--to", "mail", "--once-key", "outage"
    game.haversack(*apology)
    game.haversack(*apology)
    assert game.refusal("ada pull aurora_banner 1") == "NOT_ENOUGH"  # Mail is not spent unclaimed.
    assert game("ada mail", through_a_crash=True) == "claimed 57600 gem"

    # Four hard pities, and of two five-stars in a row one is the featured hero.
    pulled = [each for _ in range(36) for each in game("ada pull aurora_banner 10").split(", ")]
    ada = game.view("ada")
    assert [ada.count(each) for each in ("aurora", "scout", "gem")] == [1, 1, 0]
    assert "25 shard" in pulled and ada.items("overflow") == []

    game.change_content(
        ("until: 2099-01-01T00:00Z", "until: 2026-12-02T00:00Z"), ("limit: {count: 3,", "limit: {count: 10,")
    )
    game.haversack("give", "ada", "gem", 160)
    assert game.refusal("ada pull aurora_banner 1") == "VERSION_CONFLICT"
    assert game("ada odds aurora_banner") == "nothing"
    assert game.refusal("ada pull aurora_banner 1") == "NOTHING_TO_DROP"
    assert game.view("ada").count("gem") == 160

    day = game.deployment.now_ms() // 86_400_000
    cleared = [game(f"ada clear battle-{number}") for number in range(11)]
    assert cleared == ["1 ticket"] * 10 + ["1 manual"] or day != game.deployment.now_ms() // 86_400_000
    game("ada odds festival_box")
    prizes = game("ada pull festival_box 10").split(", ")
    assert sorted(prizes) == ["1 festival_robe"] + ["100 gem"] * 2 + ["3 manual"] * 7
    assert game.refusal("ada pull festival_box 1") == "LIMIT_REACHED"
