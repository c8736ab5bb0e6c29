"""Random requests, tokens, exports, packs and mappings get an answer or a named refusal, never a fault."""

import json
import select
import shutil
from collections import Counter
from contextlib import suppress

import grpc
import pytest
from google.protobuf.json_format import MessageToJson
from websockets import ConnectionClosed

from haversack import errors, ops, transaction
from haversack.v1 import inventory_pb2, loot_pb2
from haversack_tools.pack import PackError, load_pack
from tests.helpers.deployment import Deployment
from tests.helpers.door import DOORS, Door
from tests.helpers.fuzzing import ODD_TEXT, ROUNDS, Fuzzer
from tests.helpers.paths import ROOT
from tests.helpers.services import TABLES, Services
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG, GEAR

SAMPLE = ROOT / "tools" / "haversack_tools" / "sample"
OWNERS = {"ada": "player", "bo": "player", "cave": "zone", "smith": "smith", "chest": "chest"}
CONTAINERS = ["bag", "bag", "bag", "stash", "gear", "hotbar", "ground", "mail", "wallet"]

pytestmark = pytest.mark.timeout(180 * ROUNDS)


@pytest.fixture(scope="module")
def services(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("fuzzing")) as deployment:
        yield Services(deployment, **DOORS).publish()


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


@pytest.mark.parametrize("service", ["inventory", "loot"])
@pytest.mark.parametrize("feed", ["feed", "versions"])
def test_mutated_feed_tokens(services, service, feed):
    client, fuzzer, outcomes = getattr(services, service), Fuzzer(None), Counter()
    restock(services)
    services.play_the_loop()
    wait_until(lambda: not client.get_ledger().lag_seconds)
    whole = getattr(client, feed)()
    assert list(whole)
    mutated = (fuzzer.mutated(whole.resume_token.encode()) for _ in range(150 * ROUNDS))
    for token in [whole.resume_token, *ODD_TEXT, *(each.decode(errors="replace") for each in mutated)]:
        resumed = getattr(client, feed)()
        resumed._request.range.resume_token = token
        try:
            list(resumed)
            outcomes[True] += 1
        except errors.Refused:
            outcomes[False] += 1
    assert outcomes[True] and outcomes[False]
    assert '"level": "error"' not in services.output()


def some_request(fuzzer):
    sword = ops.add("sword", level=3, attributes={"edge": 1.5, "name": "é"}, to=["stash", "bag"])
    return inventory_pb2.ApplyRequest(
        transaction=transaction("ada", sword, ops.remove(ops.made_by(0)), request_id=str(fuzzer.random()))
    )


def test_mutated_calls_at_the_door(services):
    door, fuzzer, statuses = Door(services.inventory_service), Fuzzer(None), Counter()
    restock(services)
    for number in range(900 * ROUNDS):
        request, is_json = some_request(fuzzer), number % 3 != 0
        body = MessageToJson(request, indent=None).encode() if is_json else request.SerializeToString()
        body = body if number % 3 == 2 else fuzzer.mutated(body)
        head = door.head("Apply", f"Content-Length: {len(body)}", "Connect-Timeout-Ms: 90000")
        head = head if is_json else head.replace(b"/json", b"/proto")
        head = fuzzer.mutated(head) if number % 3 == 2 else head
        with door.socket() as connection:
            connection.sendall(head + body)
            # A changed head may leave the door waiting for more of it, or of the body.
            is_answered = number % 3 != 2 or select.select([connection], [], [], 0.1)[0]
            status = connection.recv(12)[9:] if is_answered else b""
        assert not status.startswith(b"5"), head + body
        statuses[status] += 1
    assert statuses[b"200"] and statuses[b"400"], statuses
    assert "Traceback" not in services.output() and '"level": "error"' not in services.output()


def test_mutated_frames_at_the_door(services):
    door, fuzzer, answers = Door(services.inventory_service), Fuzzer(None), Counter()
    restock(services)
    requests = {
        "Watch": inventory_pb2.WatchRequest(owners=[{"owner": "ada", "resume_token": "1-a"}]),
        "StreamApply": inventory_pb2.StreamApplyRequest(
            entries=[{"transaction": some_request(fuzzer).transaction}]
        ),
        "ReadFeed": inventory_pb2.ReadFeedRequest(range={"after_position": 1}, owners=["ada"], kinds=[1]),
    }
    for _ in range(200 * ROUNDS):
        method, request = fuzzer.choice(list(requests.items()))
        text = fuzzer.mutated(MessageToJson(request, indent=None).encode()).decode(errors="replace")
        with door.open(method) as stream:
            stream.send(fuzzer.choice([text, fuzzer.mutated(request.SerializeToString())]))
            with suppress(ConnectionClosed):  # The refusal may have come already.
                stream.send("end")
            answer = stream.recv(timeout=30)
        code = json.loads(answer).get("error", {}).get("code") if isinstance(answer, str) else None
        assert code not in ("internal", "unknown", "unavailable"), (method, answer)
        answers[code] += 1
    assert answers[None] and answers["invalid_argument"], answers
    assert "Traceback" not in services.output()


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


SHEET = """---,Drops,Rate,Size,Needs
rat_bone,"((Item=herb,Percent=25,Sound=Pop),(Item=gold,Percent=100))",5,"(X=1,Y=2)","((herb,2),(gold,3))"
leech_herb,(),,1,gold
"""
HEADERS = (
    "--- Drops Rate Size Size.X Size.3 Size.* Drops.1.Item Drops.*.Item Drops.*.Percent Needs.*.1 Needs.*.2"
)
COLUMNS = [
    *("id", "table", "item", "count", "weight", "chance %", "skip", "size", "properties.size", "tags"),
    *("inputs.*.item", "inputs.*.count", "outputs.1.item", "entries.1.item", "entries.*.weight"),
    *("{table}_{item}", "{id}_*", "{item}{item}", "entries.0.item", "entries.99999999999.item"),
]
KINDS = "items tables entries materials modifiers sources prices recipes skip"


def test_random_mappings(tmp_path):
    fuzzer, outcomes = Fuzzer(None), Counter()
    (tmp_path / "drops.csv").write_text(SHEET)

    def word(words):
        chosen = fuzzer.choice(words)
        odd = [fuzzer.mutated(chosen.encode()).decode(errors="replace"), fuzzer.choice(ODD_TEXT)]
        return chosen if fuzzer.random() < 0.93 else fuzzer.choice(odd)

    for _ in range(600 * ROUNDS):
        columns = {word(HEADERS.split()): word(COLUMNS) for _ in range(fuzzer.randint(1, 4))}
        options = {
            "others": "skip",
            "every_row": {word(COLUMNS): fuzzer.choice(["gold", 1, 0.5, True, None, [], {}])},
            "skip_rows": [fuzzer.choice([-1, 0, 1, 2, 3, 10**20])],
        }
        mapping = {"kind": word(KINDS.split()), "columns": columns}
        mapping |= {key: value for key, value in options.items() if fuzzer.random() < 0.3}
        pack = {
            "items": {"herb": {}, "gold": {}, "bone": {}},
            "sheets": {word(["drops.csv", "*.csv"]): mapping},
        }
        (tmp_path / "pack.json").write_text(json.dumps(pack))
        try:
            outcomes[bool(load_pack(tmp_path))] += 1
        except PackError:
            outcomes[False] += 1
    assert outcomes[True] and outcomes[False]
