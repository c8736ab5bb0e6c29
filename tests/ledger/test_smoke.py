def test_it(game):
    ada, bo = game.new(), game.new()
    sword = ada.give("sword", attributes={"a": 1})
    ada.add("gold", 50)
    ada.update(sword, set={"a": 2})
    ada.facing(bo).exchange(give=sword, authority="agreed")
    before = list(game.inventory.history(ada.id))
    game.wait_until_trimmed()
    assert list(game.inventory.history(ada.id)) == before and len(before) == 4
    assert game.inventory.find_item(sword.id).holder == bo.id
    game.assert_the_books_balance()
    game.inventory.erase_owner(ada.id)
    game.assert_the_books_balance()
    game.wait_until_trimmed()
    assert not game.story(ada)
