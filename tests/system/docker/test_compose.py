"""What docs/deploy.md promises, checked without an engine. The other files here run the stack."""

import re
import stat
import subprocess

import pytest
import yaml
from cryptography import x509
from dotenv import dotenv_values

from haversack import credentials
from haversack_inventory.settings import InventorySettings
from haversack_kit.server.serving import GRACE_SECONDS
from haversack_kit.settings import PREFIX
from haversack_loot.settings import LootSettings
from tests.helpers.paths import ROOT

COMPOSE_FILE = (ROOT / "docker-compose.yml").read_text()


def run_script(name, *arguments, folder):
    subprocess.run([ROOT / "scripts" / name, *arguments], cwd=folder, check=True, capture_output=True)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("file", ["docker-compose.yml", "docker-compose.tls.yml"])
@pytest.mark.parametrize(("service", "settings"), [("inventory", InventorySettings), ("loot", LootSettings)])
def test_a_service_is_given_only_variables_that_it_reads(file, service, settings):
    given = yaml.safe_load((ROOT / file).read_text())["services"][service]["environment"]
    read = {f"{PREFIX}{name.upper()}" for name in settings.model_fields} | {*credentials.VARIABLES.values()}
    assert given.keys() - read == set()


@pytest.mark.parametrize("service", ["inventory", "loot"])
def test_docker_waits_longer_than_a_service_takes_to_stop(service):
    period = yaml.safe_load(COMPOSE_FILE)["services"][service]["stop_grace_period"]
    assert int(period.removesuffix("s")) > GRACE_SECONDS


def test_secrets_are_private_distinct_and_all_that_compose_needs(tmp_path):
    run_script("make-secrets", folder=tmp_path)
    secrets = dotenv_values(tmp_path / ".env")
    assert secrets.keys() == set(re.findall(r"\$\{(\w+_(?:TOKENS?|PASSWORD))", COMPOSE_FILE))
    assert all(re.fullmatch("[0-9a-f]{48}", secret) for secret in secrets.values())
    assert len(set(secrets.values())) == len(secrets)
    assert mode(tmp_path / ".env") == 0o600


def test_secrets_are_added_to_an_existing_file_and_never_replaced(tmp_path):
    env = tmp_path / ".env"
    env.write_text("HAVERSACK_READER_TOKENS=\nHAVERSACK_REDIS_PASSWORD=mine")
    run_script("make-secrets", folder=tmp_path)
    values, text = dotenv_values(env), env.read_text()
    assert (values["HAVERSACK_READER_TOKENS"], values["HAVERSACK_REDIS_PASSWORD"]) == ("", "mine")
    assert values["HAVERSACK_GAME_TOKENS"] and mode(env) == 0o600
    run_script("make-secrets", folder=tmp_path)
    assert env.read_text() == text


def test_a_deleted_certificate_is_renewed_with_new_names_by_the_same_authority(tmp_path):
    tls = tmp_path / "tls"
    run_script("make-certificates", folder=tmp_path)
    kept = {path: path.read_bytes() for path in tls.iterdir() if path.stem != "loot"}
    (tls / "loot.pem").unlink()
    run_script("make-certificates", "loot.example", "192.0.2.7", folder=tmp_path)

    assert {path: path.read_bytes() for path in kept} == kept
    assert (mode(tls), mode(tls / "ca.key")) == (0o700, 0o600)
    ca, loot = (x509.load_pem_x509_certificate((tls / name).read_bytes()) for name in ("ca.pem", "loot.pem"))
    loot.verify_directly_issued_by(ca)
    names = loot.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert {str(name.value) for name in names} == {
        "loot",
        "localhost",
        "127.0.0.1",
        "loot.example",
        "192.0.2.7",
    }


def test_a_new_authority_renews_what_the_last_one_signed_and_nothing_else(tmp_path):
    tls = tmp_path / "tls"
    run_script("make-certificates", folder=tmp_path)
    own = "req -x509 -nodes -newkey rsa:2048 -subj /CN=own -keyout client.key -out client.pem"
    subprocess.run(["openssl", *own.split()], cwd=tls, check=True, capture_output=True)
    kept = {path: path.read_bytes() for path in tls.glob("client.*")}
    (tls / "ca.pem").unlink()
    run_script("make-certificates", folder=tmp_path)

    ca, *leaves = (
        x509.load_pem_x509_certificate((tls / f"{name}.pem").read_bytes())
        for name in ("ca", "inventory", "loot")
    )
    for leaf in leaves:
        leaf.verify_directly_issued_by(ca)
    assert {path: path.read_bytes() for path in kept} == kept


def test_the_manual_lists_every_metric_and_no_other():
    sources = [
        path.read_text()
        for package in ("service_kit", "inventory_service", "loot_service")
        for path in (ROOT / package).rglob("*.py")
    ]
    defined = re.findall(r'(Counter|Gauge|Histogram)\(\s*"(haversack_\w+)"', "".join(sources))
    exported = {f"{name}_total" if kind == "Counter" else name for kind, name in defined}
    manual = (ROOT / "docs" / "deploy.md").read_text()
    assert exported == set(re.findall(r"^\| `(haversack_\w+)`", manual, re.MULTILINE)) != set()


def test_a_clone_that_wants_windows_line_endings_gets_scripts_that_run(tmp_path):
    checkout = ["git", "-c", "core.autocrlf=true", "checkout-index", "--all", f"--prefix={tmp_path}/"]
    subprocess.run(checkout, cwd=ROOT, check=True)
    assert [
        path.name for path in (tmp_path / "Makefile", tmp_path / "Dockerfile") if b"\r" in path.read_bytes()
    ] == []
    subprocess.run([tmp_path / "scripts" / "make-secrets"], cwd=tmp_path, check=True, capture_output=True)
    assert b"\r" not in (tmp_path / ".env").read_bytes()
