"""The C++ library and its example, built from source and run against the real services."""

import os
import shlex
import shutil
import subprocess

import pytest

from tests.docs import pages
from tests.helpers.sample_game import GameWithDoors
from tests.system.languages import vectors
from tests.system.languages.scenario import Scenario

pytestmark = [pytest.mark.cpp, pytest.mark.timeout(900)]

# An engine builds without exceptions and RTTI.
FLAGS = "-Wall -Wextra -Werror -fno-exceptions -fno-rtti"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Built by the manual's command, in a copy of the sources."""
    checkout = tmp_path_factory.mktemp("cpp")
    for folder in ("client/cpp", "examples/cpp", "protos"):
        shutil.copytree(pages.ROOT / folder, checkout / folder, ignore=shutil.ignore_patterns("build"))
    with (checkout / "examples/cpp/CMakeLists.txt").open("a") as project:
        project.write("add_subdirectory(../../client/cpp/tests tests)\n")
    _install, make, program = pages.steps(pages.section("docs/cpp.md", "The example"))
    subprocess.run(shlex.split(make.command), cwd=checkout, env=os.environ | {"CXXFLAGS": FLAGS}, check=True)
    return (checkout / shlex.split(program.command)[0]).parent


class TestByGrpc(Scenario):
    @pytest.fixture
    def program(self, build):
        return [build / "play"]


class TestByATransportOfItsOwn(Scenario):
    uses_door = True
    test_it_plays_over_tls = None  # That is the transport's business.

    @pytest.fixture
    def program(self, build):
        return [build / "tests/play_by_door"]

    def test_it_does_not_link_grpc(self, build, program):
        assert "grpc" not in subprocess.check_output(["ldd", *program], text=True)
        assert "grpc" in subprocess.check_output(["ldd", build / "play"], text=True)


@pytest.mark.parametrize(
    "case", ["batch", "late", "late-in-batch", "lost", "mirror", "refusals", "turned-away"]
)
def test_case(build, deployment, case):
    env = os.environ | GameWithDoors(deployment, receipt_seconds=4).environment()
    subprocess.run([build / "tests/cases", case], env=env, check=True, timeout=120)


def test_the_view_follows_the_delta_vectors(build):
    command = [build / "tests/cases", "deltas"]
    vectors.assert_follows_the_deltas(
        lambda lines: subprocess.check_output(command, input="\n".join(lines), text=True).splitlines()
    )
