"""The protos serve other languages as they are."""

import importlib
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.docs import pages
from tests.helpers.paths import ROOT

PROTOS = ROOT / "protos"
FILES = sorted(PROTOS.rglob("*.proto"))
JAVA_RUNTIME = Path("/usr/share/java/protobuf.jar")


def generate(language, folder):
    command = ["protoc", "--fatal_warnings", f"-I{PROTOS}", f"--{language}_out={folder}", *FILES]
    subprocess.run(command, check=True)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_every_proto_has_the_same_options_and_needs_no_other_protos(path):
    descriptor = importlib.import_module(f"haversack.v1.{path.stem}_pb2").DESCRIPTOR
    assert {field.name: value for field, value in descriptor.GetOptions().ListFields()} == {
        "csharp_namespace": "Haversack.V1",
        "go_package": "haversack/v1;haversackv1",
        "java_multiple_files": True,
        "java_package": "dev.haversack.v1",
    }
    assert {each.package for each in descriptor.dependencies} <= {"haversack.v1", "google.protobuf"}


@pytest.mark.cpp
@pytest.mark.parametrize(
    ("language", "file", "declaration"),
    [
        ("cpp", "haversack/v1/inventory.pb.h", "class Transaction final"),
        ("csharp", "Inventory.cs", "namespace Haversack.V1"),
        ("java", "dev/haversack/v1/Transaction.java", "package dev.haversack.v1;"),
    ],
)
def test_plain_protoc_generates_code(tmp_path, language, file, declaration):
    generate(language, tmp_path)
    assert declaration in (tmp_path / file).read_text(encoding="utf-8")


@pytest.mark.cpp
def test_the_manuals_command_generates_messages_and_stubs(tmp_path):
    (tmp_path / "protos").symlink_to(PROTOS)
    (block,) = pages.blocks(pages.section("docs/clients.md", "Generating code"), "sh")
    subprocess.run(["sh", "-e", "-c", block], cwd=tmp_path, check=True)
    assert "class InventoryService final" in (tmp_path / "out/haversack/v1/inventory.grpc.pb.h").read_text()


@pytest.mark.cpp
@pytest.mark.skipif(
    not (shutil.which("javac") and JAVA_RUNTIME.exists()), reason="needs javac and protobuf.jar"
)
@pytest.mark.timeout(900)
def test_the_java_messages_compile(tmp_path):
    generate("java", tmp_path)
    sources = tmp_path.rglob("*.java")
    subprocess.run(["javac", "-encoding", "UTF-8", "-nowarn", "-cp", JAVA_RUNTIME, *sources], check=True)
    assert (tmp_path / "dev/haversack/v1/Transaction.class").exists()
