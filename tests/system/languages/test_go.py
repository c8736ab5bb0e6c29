"""The Go example, built by the manual's command and run against the real services."""

import shlex
import shutil
import subprocess

import pytest

from tests.docs import pages
from tests.system.languages.scenario import Scenario

pytestmark = [pytest.mark.go, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("go")
    for folder in ("examples/go", "protos"):
        shutil.copytree(pages.ROOT / folder, checkout / folder, ignore=shutil.ignore_patterns("build"))
    _install, make, play = pages.steps(pages.section("docs/clients.md", "Go"))
    subprocess.run(shlex.split(make.command), cwd=checkout, check=True)
    return [checkout / shlex.split(play.command)[0]]


class TestScenario(Scenario):
    pass


def test_the_code_is_formatted():
    assert subprocess.check_output(["gofmt", "-d", *pages.ROOT.glob("examples/go/*.go")], text=True) == ""
