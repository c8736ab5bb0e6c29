"""A command loads only what it needs, which is most of the time that a short one takes."""

import re

import pytest

from haversack_tools.pack import SAMPLE

FOR_OTHER_COMMANDS = {"grpc", "asyncio", "redis", "starlette", "uvicorn", "openpyxl", "filelock"}


def packages_imported(haversack, *arguments):
    haversack.env["PYTHONPROFILEIMPORTTIME"] = "1"
    return set(re.findall(r"^import time:.*\| +(\w+)", haversack(*arguments).stderr, re.MULTILINE))


@pytest.mark.parametrize(
    "arguments", [("odds", SAMPLE, "skeleton_common"), ("check", SAMPLE)], ids=["odds", "check"]
)
def test_a_command_on_a_pack_imports_nothing_for_servers_or_workbooks(haversack, arguments):
    imported = packages_imported(haversack, *arguments)
    assert "pydantic" in imported
    assert imported & FOR_OTHER_COMMANDS == set()


def test_a_pack_of_sheets_does_not_wait_for_the_yaml_parser(haversack, pack):
    pack.write("items.csv", "id\nbone\n")
    assert "yaml" not in packages_imported(haversack, "check", pack.path)
    assert "yaml" in packages_imported(haversack, "check", SAMPLE)


def test_a_misspelt_command_is_compared_with_all_the_others(haversack):
    assert "'odds'" in haversack("ods", status=2).stderr
