"""Creating, listing and deleting owners, and keeping namespaces apart."""

import secrets

import grpc
import pytest

from haversack import Inventory, attributes_of, errors, ops
from haversack.v1.inventory_pb2 import CreateInventoryRequest, ListOwnersRequest
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub
from tests.helpers.holder import Holder
from tests.helpers.world import CATALOG


@pytest.fixture
def stub(service):
    with grpc.insecure_channel(service.address) as channel:
        yield InventoryServiceStub(channel)


def test_a_new_owner_has_its_templates_containers_and_starting_items(new):
    recruit = new("recruit")
    view = recruit.view
    assert (view.revision, list(view.info.containers)) == (1, ["gear", "wallet", "bag", "overflow"])
    assert recruit.stacks("wallet") == [("gold", 7)]
    assert recruit.stacks("bag") == [("potion", 5), ("potion", 2), ("ring", 1)]
    assert recruit.stacks("overflow") == [("greatsword", 1)]
    sword = view.item_in_slot("gear", "main_hand")
    assert (sword.level, attributes_of(sword), view.unseen()) == (3, {"durability": 40}, [])


def test_creating_again_gives_no_second_set_of_starting_items(new, stub):
    recruit = new("recruit")
    recruit.remove(ops.of("gold"))
    again = stub.CreateInventory(CreateInventoryRequest(owner=recruit.id, template="recruit"))
    assert (again.created, again.snapshot.revision, recruit.stacks("wallet")) == (False, 2, [])
    with pytest.raises(errors.OwnerExists):
        new("zone", owner=recruit.id)


def test_an_unknown_template_or_owner_is_named(inventory):
    with pytest.raises(errors.ContentNotFound, match="wizard"):
        inventory.create("merlin", "wizard")
    for call in (lambda: inventory.get("merlin"), lambda: inventory.apply("merlin", ops.add("gold"))):
        with pytest.raises(errors.OwnerNotFound, match="merlin"):
            call()


def test_with_no_ledger_deleting_leaves_only_history_and_receipts_which_expire(without_ledger):
    inventory, shared, ada = without_ledger, without_ledger.deployment, Holder(without_ledger, "player")
    ada.using(once_key="quest").add("pouch")
    with pytest.raises(errors.RevisionMismatch):
        inventory.delete(ada.id, expected_revision=1)
    assert (inventory.delete(ada.id, expected_revision=2), inventory.delete(ada.id)) == (True, False)
    history, *left = shared.keys_of(ada.id)
    assert history.endswith(":history") and 0 < shared.redis.ttl(history) <= 30 * 24 * 3600
    assert left and all(":receipt:" in key and 0 < shared.redis.ttl(key) <= 300 for key in left)


def test_a_repeated_delete_spares_an_owner_made_since(ada, inventory):
    assert inventory.delete(ada.id, request_id="gone")
    inventory.create(ada.id, "player")
    assert inventory.delete(ada.id, request_id="gone")
    assert ada.view.revision == 1


def test_owners_are_listed_by_prefix_in_pages_of_the_size_asked_for(inventory, stub):
    prefix = secrets.token_hex(4)
    owners = {f"{prefix}-{number}" for number in range(25)}
    for owner in owners:
        inventory.create(owner, "zone")
        inventory.apply(owner, ops.claim())
    request, pages = ListOwnersRequest(prefix=prefix, page_size=4), []
    while not pages or request.page_token:
        page = stub.ListOwners(request)
        pages.append(page.owners)
        request.page_token = page.next_page_token
    assert {owner for page in pages for owner in page} == owners
    assert max(map(len, pages)) == 4


def test_odd_ids_stay_text_in_keys_and_patterns(inventory):
    prefix = secrets.token_hex(4)
    odd = [f"{prefix}{tail}" for tail in ("a", "a:index", "*", "?", "[a]", "\\", "%s 玩家 🎒", "é" * 120)]
    for owner in odd:
        inventory.create(owner, "player")
        inventory.apply(owner, ops.add("gold"), once_key=owner, request_id=owner)
    assert sorted(inventory.list_owners(prefix)) == sorted(odd)
    for owner in odd[1:]:
        assert (list(inventory.list_owners(owner)), inventory.get(owner).items[0].count) == ([owner], 1)


def test_namespaces_share_a_redis_without_meeting(ada, deployment):
    ada.add("gold")
    with Inventory(deployment.start("inventory").address) as staging:
        assert (staging.get_catalog().version, list(staging.list_owners())) == (0, [])
        staging.publish_catalog(CATALOG)
        assert not staging.create(ada.id, "zone").items
    assert ada.stacks() == [("gold", 1)]
