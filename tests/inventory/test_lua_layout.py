"""The boundaries inside lua/ that Lua itself cannot enforce."""

import re
from pathlib import Path

import haversack_inventory

LUA = Path(haversack_inventory.__file__).with_name("lua")


def files_with(pattern):
    """The Lua files whose code, without its comments, matches."""
    code = {path: re.sub(r"--.*", "", path.read_text()) for path in LUA.rglob("*.lua")}
    return {path.relative_to(LUA).as_posix() for path in code if re.search(pattern, code[path], re.MULTILINE)}


def test_only_their_own_files_assign_to_the_request_and_the_budget():
    target = r"[\w.\[\]]+"
    assignment = rf"^ *({target}, )*(request|budget)\.{target}(, {target})* =(?!=)"
    assert files_with(assignment) == {"runtime/request.lua"}


def test_only_the_store_calls_redis():
    assert files_with(r"\bredis\.") == {"state/store.lua"}


def test_rules_ask_a_kind_for_its_traits_and_not_for_its_name():
    assert not files_with(r'spec\.kind [=~]= "')
