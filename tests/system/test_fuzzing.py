"""Random requests, tokens, exports and pack files get an answer or a named refusal, and never a fault."""

import shutil
from collections import Counter

import grpc
import pytest

from haversack import errors, ops
from haversack.v1 import inventory_pb2, loot_pb2
from haversack_tools.pack import PackError, load_pack
from tests.helpers.deployment import Deployment
from tests.helpers.fuzzing import ODD_TEXT, ROUNDS, Fuzzer
from tests.helpers.paths import ROOT
from tests.helpers.services import TABLES, Services
from tests.helpers.world import CATALOG, GEAR

SAMPLE = ROOT / "tools" / "haversack_tools" / "sample"
OWNERS = {"ada": "player", "bo": "player", "cave": "zone", "smith": "smith", "chest": "chest"}
CONTAINERS = ["bag", "bag", "bag", "stash", "gear", "hotbar", "ground", "mail", "wallet"]

pytestmark = pytest.mark.timeout(180 * ROUNDS)


@pytest.fixture(scope="module")
def services(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("fuzzing")) as deployment:
        yield Services(deployment).publish()


def restock(services):
    """Returns a few of ada's items, and of the others'."""
    inventory = services.inventory
    inventory.publish_catalog(CATALOG)  # A random request may have published nothing in its place.
    services.loot.publish_tables(TABLES)
    for owner, template in OWNERS.items():
        inventory.erase_owner(owner)
        inventory.create(owner, template)
    goods = [
        ops.new_item(name, 3 if name in ("arrow", "ore", "log") else 1)
        for name in ("arrow", "ore", "log", "sword", "pouch", "ring")
    ]
    ids = [
        item.id
        for item in inventory.apply(
            "ada", ops.add_items(goods), ops.add("gold", 900), ops.add("dagger", to="hotbar")
        ).delta.added
    ]
    return ids * 2 + [
        item.id
        for item in inventory.apply("cave", ops.add_items(goods, to=ops.point("ground", 0, 0))).delta.added
    ]


def test_random_requests(services):
    inventory, ids, statuses = services.inventory, [], Counter()

    def words(field):
        choices = {
            ("owner", "player", "receiver"): ["ada"] * 6 + list(OWNERS),
            ("zone", "counterparty", "party", "reserved_for"): ["cave", "cave", *OWNERS],
            ("id", "item_id"): ids,
            ("container", "containers", "hotbar", "active_in", "pay_from"): [*CONTAINERS, f"@{ids[4]}"],
            ("definition",): list(CATALOG["items"]),
            ("slot",): list(GEAR["slots"]),
            ("recipe", "template", "table"): ["arrows", "player", "armoury"],
            ("tag", "tags"): ["Item", "Event.Inventory.DropItem", "Event.Inventory.EquipItemActor"],
        }
        return next(
            (options for names, options in choices.items() if field.name in names), [f"w{fuzzer.random()}"]
        )

    fuzzer = Fuzzer(words)
    targets = []
    for module, service in ((inventory_pb2, services.inventory_service), (loot_pb2, services.loot_service)):
        channel, (described,) = (
            grpc.insecure_channel(service.address),
            module.DESCRIPTOR.services_by_name.values(),
        )
        for method in described.methods:
            weight = 0 if method.server_streaming else 40 if method.name == "Apply" else 1
            targets += [(method, channel.unary_unary(f"/{described.full_name}/{method.name}"))] * weight

    for number in range(2500 * ROUNDS):
        if number % 250 == 0:
            ids[:] = restock(services)
        method, call = fuzzer.choice(targets)
        request = fuzzer.message(method.input_type)
        if method.name == "Apply" and fuzzer.random() < 0.7:
            request.transaction.counterparty = fuzzer.choice(["cave", "smith", "bo"])
        try:
            call(request.SerializeToString(), timeout=60)
            statuses["OK"] += 1
        except grpc.RpcError as failure:
            statuses[failure.code().name] += 1
            assert failure.code().name not in ("INTERNAL", "UNKNOWN", "UNAVAILABLE", "DEADLINE_EXCEEDED"), (
                method.name,
                request,
            )
        if number % 250 == 249:
            assert [
                found
                for owner in set(inventory.list_owners()) & set(OWNERS)
                for found in inventory.audit_owner(owner).damage
            ] == []
    assert (
        min(statuses[name] for name in ("OK", "INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION")) > 25
    ), statuses
    assert '"level": "error"' not in services.output()


def test_mutated_resume_tokens(services):
    inventory, fuzzer = services.inventory, Fuzzer(None)
    restock(services)
    real = inventory.get("ada").commit_id
    latest = inventory.apply("ada", ops.add("gold")).delta.commit_id
    for token in [
        *ODD_TEXT[:6],
        *(fuzzer.mutated(real.encode()).decode(errors="replace")[:128] for _ in range(150 * ROUNDS)),
    ]:
        stream = inventory.watch(["ada"], resume_tokens={"ada": token})
        first = stream.read()[0]
        stream.cancel()
        assert token == latest or (first.delta if token == real else first.snapshot).commit_id == latest, (
            token
        )


def test_mutated_exports_are_refused_or_work(services):
    inventory, fuzzer, outcomes = services.inventory, Fuzzer(None), Counter()
    restock(services)
    exported = inventory.export_owner("ada").encode()
    for _ in range(400 * ROUNDS):
        try:
            inventory.import_owner(fuzzer.mutated(exported).decode(errors="replace"), overwrite=True)
            outcomes["accepted"] += 1
            inventory.get("ada")
            inventory.apply("ada", ops.add("arrow"), ops.sort("bag"), ops.cycle(), ops.claim())
        except errors.Refused:
            outcomes["refused"] += 1
    assert outcomes["accepted"] and outcomes["refused"]


def test_mutated_pack_files(tmp_path):
    pack, fuzzer, outcomes = shutil.copytree(SAMPLE, tmp_path / "pack"), Fuzzer(None), Counter()
    files = sorted(path for path in pack.rglob("*") if path.suffix in (".yaml", ".csv", ".json", ".tsv"))
    for _ in range(120 * ROUNDS):
        original = (file := fuzzer.choice(files)).read_bytes()
        file.write_bytes(fuzzer.mutated(original))
        try:
            outcomes[bool(load_pack(pack))] += 1
        except PackError:
            outcomes[False] += 1
        file.write_bytes(original)
    assert outcomes[True] and outcomes[False]
