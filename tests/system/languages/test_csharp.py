"""The C# library and its example, on .NET and on Mono, against the real services."""

import json
import os
import re
import subprocess
import zipfile

import pytest
from google.protobuf import json_format

from haversack import Credentials, Inventory, InventoryView, ops
from haversack.v1 import inventory_pb2, loot_pb2
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, ContainerSpec, Item, Snapshot
from tests.docs import pages
from tests.helpers.paths import ROOT
from tests.helpers.proxy import Proxy
from tests.helpers.sample_game import TOKENS, GameWithDoors
from tests.helpers.security import Authority
from tests.system.languages import dotnet, vectors
from tests.system.languages.scenario import Scenario

pytestmark = [pytest.mark.csharp, pytest.mark.timeout(900)]

CASES = [
    f"{path.stem}.{name}"
    for path in sorted((ROOT / dotnet.TESTS).glob("*Cases.cs"))
    for name in re.findall(r"public static async Task (\w+)\(\)", path.read_text("utf-8"))
]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    made = dotnet.Checkout(tmp_path_factory.mktemp("csharp"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in made.env.items():
            patch.setenv(name, value)
        yield made


@pytest.fixture(scope="module", params=["dotnet", "mono"])
def built(request, checkout):
    return getattr(checkout, f"build_for_{request.param}")()


@pytest.fixture
def program(built):
    return built[0]


@pytest.fixture
def answers(built):
    def run(name, lines=()):
        text = "".join(f"{line}\n" for line in lines)
        return subprocess.check_output([*built[1], f"Answers.{name}"], input=text, text=True).splitlines()

    return run


@pytest.fixture
def trusting(built, trusting, monkeypatch):
    def through_monos_store(authority):
        monkeypatch.setenv("XDG_CONFIG_HOME", str(authority.ca.parent))
        subprocess.run(["cert-sync", "--user", "--quiet", authority.ca], check=True)
        return {"ca_file": ""}

    return through_monos_store if built[0][0].name == "mono" else trusting


class TestScenario(Scenario):
    uses_door = True


def run_case(built, case, game, do=None, **settings):
    """Runs a case in C#, and gives `do` each line in which that asks for something."""
    variables = {f"HAVERSACK_{name.upper()}": str(value) for name, value in settings.items()}
    env = os.environ | game.environment() | variables | {"ADMIN_TOKEN": TOKENS["admin"]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*built[1], case], env=env, text=True, **pipes) as process:
        try:
            for line in process.stdout:
                do(line.strip())
                print("done", file=process.stdin, flush=True)
            assert process.wait() == 0
        finally:
            process.kill()


@pytest.mark.parametrize("case", CASES)
def test_case(built, deployment, case):
    game = GameWithDoors(deployment, **({"receipt_seconds": 4} if "Forgotten" in case else {}))

    def do(request):
        match request.split():
            case ["kill" | "start" as act]:
                getattr(game, act)()
            case [act, "replies"]:
                proxy.edit_reply = lambda chunk: chunk if act == "pass" or b"TOO_LATE" in chunk else None
            case ["give", definition, "to", owner]:
                with Inventory(deployment.start("inventory").address, credentials=Credentials()) as other:
                    other.apply(owner, ops.add(definition))
            case _:
                pytest.fail(request)

    with Proxy(game.inventory_service.http_address) as proxy:
        run_case(built, case, game, do, inventory_url=f"http://{proxy.address}")


def test_tls_checks_the_authority_and_the_name_and_shows_a_certificate(built, trusting, deployment, tmp_path):
    ours, other = Authority(tmp_path / "ours", "localhost"), Authority(tmp_path / "other")
    game = GameWithDoors(deployment, ours)

    def url_with(authority, **settings):
        files = {"tls_cert_file": authority.cert, "tls_key_file": authority.key}
        service = deployment.start("inventory", inventory_http_port=0, **files, **settings)
        return f"https://localhost:{service.http_address.partition(':')[2]}"

    trust = trusting(other)
    run_case(built, "Tls.IsRefused", game, **trust)
    run_case(built, "Tls.IsRefused", game, inventory_url=url_with(other), **trust)  # It lacks that name.

    trust, mutual = trusting(ours), url_with(ours, tls_client_ca_file=other.ca)
    run_case(built, "Tls.IsRefused", game, inventory_url=mutual, **trust)
    ending = "Tls.IsNotSupported" if built[0][0].name == "mono" else "Tls.IsAccepted"
    run_case(built, ending, game, inventory_url=mutual, pfx_file=other.pkcs12(), **trust)


def test_the_view_follows_the_delta_vectors(answers):
    vectors.assert_follows_the_deltas(lambda lines: answers("Deltas", lines))


def queried(view):
    """What Answers.Queries prints, by the Python SDK."""

    def ids(items):
        return ",".join(item.id if item else "-" for item in items)

    everything = view.items()
    weapons = [
        item
        for item in everything
        if any(f"{tag}.".startswith("Item.Weapon.") for tag in view.rules(item).tags)
    ]
    yield f"{ids(everything)} {ids(view.unseen())} {ids(view.available())} {ids(weapons)}"
    yield f"{round(view.carried_weight() * 1000)} {ids([view.active_item()])}"
    for item in everything:
        alike = f"{view.count(item.definition)} {view.first(item.definition).id}"
        yield f"{alike} {ids(view.inside(item))} {ids(view.parts(item))}"
        yield "".join(map(str, sorted(view.cells(item))))
    for name, container in sorted(view.containers.items()):
        spec, grams = container.spec, round(view.weight(name) * 1000)
        yield f"{ids(view.items(name))} {ids(view.available(name))} {grams} {view.outermost(name).id}"
        worn = ids(view.item_in_slot(name, slot.name) for slot in spec.slots)
        yield f"{worn} {','.join(view.closed_slots(name))}"
        cells = [view.cell_of(name, index) for index in range(spec.width * spec.height)]
        free = [
            str(index) for index, cell in enumerate(cells) if view.is_free(name, *cell, (2, 3), rotation=1)
        ]
        yield f"{ids(view.item_at(name, *cell) for cell in cells)} {','.join(free)}"


def test_the_views_queries_answer_as_the_python_sdks_do(answers):
    states = [case["after"] for case in vectors.read("deltas")["cases"]] + [
        *vectors.read("clicks")["owners"].values()
    ]
    views = [InventoryView.from_snapshot(json_format.ParseDict(each, Snapshot())) for each in states]
    assert answers("Queries", map(json.dumps, states)) == [line for view in views for line in queried(view)]


def test_the_builders_make_what_the_python_sdks_do_for_every_operation(answers):
    item = Item(id="a", count=2, revision=7, position=ops.cell("bag", 0, 0))
    expected = [
        ops.add("gold", 5, to=["wallet", "bag"], on_no_room="overflow", level=0),
        ops.remove(ops.tagged("Item.Junk", 0, within="bag"), with_contents=True),
        ops.place(ops.as_seen(item), ops.cell("bag", 1, 2, 3)),
        ops.swap(ops.unchanged(item), ops.in_slot("hotbar", 0)),
        ops.displace(item, "b", ops.point("ground", 1, 2, 3, 4)),
        ops.merge(ops.made_by(0), ops.active_item(), at_most=3),
        ops.split(item, 1, ops.inside(ops.made_by(1), "pocket")),
        ops.transfer(ops.everything_in("mail"), ops.inside(item), on_no_room="partial"),
        ops.sort("bag"),
        ops.update(item, set={"name": "Sting"}),
        ops.update(item, set={"cursed": False}),
        ops.update(item, unset="name"),
        ops.increment(item, "fuel", -1, at_least=0),
        ops.increment(item, "heat", 0.5, at_most=9),
        ops.equip(item, "head", container="gear", evict_to="stash"),
        ops.unequip(ops.in_slot("gear", "head"), ops.cell("bag", 0, 0)),
        ops.select(0),
        ops.select(None, hotbar="belt"),
        ops.cycle(backwards=True),
        ops.exchange(give=ops.lot(item, 1), give_to="mail", authority="server"),
        ops.exchange(take=item, take_to="bag"),
        ops.exchange(give=item, take=ops.of("gold", 3), authority="agreed"),
        ops.buy(ops.of("torch", 2), expected_price=0),
        ops.sell(item, expected_price=4, to="wallet"),
        ops.event("Event.Inventory.DropItem", item, drop_to="ground"),
        ops.craft("bread", 2, to="bag", inputs=[item]),
        ops.mark_seen(item),
        ops.expect(ops.of("key")),
        ops.expect_no(ops.of("curse")),
        ops.add_container("tab", ContainerSpec(kind=CONTAINER_KIND_LIST)),
        ops.remove_container("tab"),
        ops.resize("bag", width=3, height=4, on_no_room="overflow"),
        ops.set_access("bank", withdraw=ops.access(add="ada")),
        ops.set_lifetime(0),
        ops.freeze("fraud"),
        ops.unfreeze(),
        ops.claim(),
    ]
    for operation in expected:  # An empty destination means what none does.
        inner = getattr(operation, operation.WhichOneof("kind"))
        for field, value in inner.ListFields():
            if field.name.endswith("to") and not value.ByteSize():
                inner.ClearField(field.name)
    (printed,) = answers("Operations")
    assert list(json_format.Parse(printed, inventory_pb2.Transaction()).operations) == expected
    assert {each.WhichOneof("kind") for each in expected} == set(Operation.DESCRIPTOR.fields_by_name)


def test_it_has_every_call(answers):
    services = [
        *inventory_pb2.DESCRIPTOR.services_by_name.values(),
        *loot_pb2.DESCRIPTOR.services_by_name.values(),
    ]
    wanted = {f"{method.name}Async" for service in services for method in service.methods}
    # That one is ApplyAsync, when the options say Coalesce.
    assert wanted - set(answers("Methods")[0].split()) == {"StreamApplyAsync"}


def test_the_manuals_snippets_run(checkout, game):
    usings = ("System", "System.Threading", "Haversack", "Haversack.V1")
    snippets = pages.blocks(pages.read("docs/csharp.md"), "csharp")
    (checkout.folder / "Manual.cs").write_text("".join([*(f"using {each};" for each in usings), *snippets]))
    command = checkout.compile_for_mono("Manual", "Manual.cs")
    assert subprocess.check_output(command, env=os.environ | game.environment(), text=True).endswith("\n80\n")


def test_the_nuget_package_depends_only_on_protobuf(checkout):
    checkout.run("dotnet", "pack", dotnet.LIBRARY, "--output", "packed")
    with zipfile.ZipFile(next(checkout.folder.glob("packed/Haversack.Client.*.nupkg"))) as package:
        assert {f"lib/netstandard2.1/Haversack.{kind}" for kind in ("dll", "xml")} <= set(package.namelist())
        manifest = package.read("Haversack.Client.nuspec").decode()
    assert re.findall(r'<dependency id="(.+?)"', manifest) == ["Google.Protobuf"]
    unity = json.loads((ROOT / dotnet.LIBRARY / "package.json").read_text())
    assert f"<version>{unity['version']}</version>" in manifest


def test_the_code_is_formatted(checkout):
    folders = "--folder", "--include", "client/csharp", dotnet.EXAMPLE
    checkout.run("dotnet", "format", "whitespace", ".", *folders, "--verify-no-changes")
