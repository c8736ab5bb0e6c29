"""Nothing enters or leaves a frozen owner, but by the server's own act."""

import pytest

from haversack import errors, ops
from haversack.ops import of
from haversack.v1.history_pb2 import HISTORY_KIND_FROZEN, HISTORY_KIND_UNFROZEN


@pytest.fixture
def frozen(ada):
    ada.add_items([ops.new_item("gold", 100), ops.new_item("log"), ops.new_item("sword")])
    ada.freeze("chargeback")
    return ada


def test_a_frozen_owner_neither_gains_nor_loses(frozen, new, zone, inventory):
    for operation, other in [
        (ops.add("gold"), None),
        (ops.remove(of("gold", 1)), None),
        (ops.craft("arrows"), None),
        (ops.update(frozen.view.first("sword"), lifetime_seconds=1), None),
        (ops.set_lifetime(1), None),
        (ops.buy(of("potion")), new("smith")),
        (ops.sell(of("sword")), new("smith")),
        (ops.exchange(give=of("sword"), give_to=ops.point("ground", 0, 0)), zone),
    ]:
        assert "chargeback" not in frozen.refuses(errors.OwnerFrozen, operation, facing=other).message
    with pytest.raises(errors.OwnerFrozen):
        inventory.delete(frozen.id)


def test_a_refused_deletion_stays_refused_when_it_is_repeated_after_the_freeze(frozen, inventory):
    with pytest.raises(errors.OwnerFrozen):
        inventory.delete(frozen.id, request_id="delete-1")
    frozen.unfreeze()
    with pytest.raises(errors.OwnerFrozen):
        inventory.delete(frozen.id, request_id="delete-1")
    assert frozen.view.count("gold") == 100


@pytest.mark.parametrize("authority", ["owner", "agreed"])
def test_a_frozen_owner_is_no_counterparty(frozen, bo, authority):
    gift = ops.exchange(give=bo.give("ring"), give_to="mail", authority=authority)
    bo.refuses(errors.OwnerFrozen, gift, facing=frozen)


def test_a_frozen_player_still_plays_and_a_login_does_not_lift_the_freeze(frozen, inventory):
    frozen.apply(ops.claim(), ops.equip(frozen.view.first("sword")), ops.sort("bag"))
    inventory.create(frozen.id, "player")
    assert frozen.view.info.frozen.reason == "chargeback"


def test_the_servers_own_act_passes(frozen, bo):
    frozen.using(server_act=True).remove(of("gold", 60))
    bo.facing(frozen).exchange(take=of("sword"), authority="server")
    assert frozen.stacks() == [("gold", 40), ("log", 1)]


def test_importing_an_older_export_does_not_lift_the_freeze(ada, inventory):
    before = inventory.export_owner(ada.id)
    ada.freeze("chargeback")
    inventory.import_owner(before, overwrite=True)
    ada.refuses(errors.OwnerFrozen, ops.add("gold"))


def test_a_freeze_and_its_end_are_in_the_history(frozen, inventory):
    frozen.unfreeze()
    frozen.add("gold")
    kinds = (HISTORY_KIND_FROZEN, HISTORY_KIND_UNFROZEN)
    entries = [(each.kind, each.note) for each in inventory.history(frozen.id) if each.kind in kinds]
    assert entries == [(HISTORY_KIND_UNFROZEN, ""), (HISTORY_KIND_FROZEN, "chargeback")]
