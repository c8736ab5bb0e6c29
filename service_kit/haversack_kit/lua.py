"""Bundles a folder of ordinary Lua modules into one Redis Functions library, and calls it."""

import asyncio
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from haversack_kit.link import Argument, ErrorReply, RedisLink
from haversack_kit.link.pipe import Pipe

# While a library loads, Redis offers no standard library, so a module runs on its first `require`.
_LOADER = """\
local sources, loaded = {}, {}
local function require(name)
  if loaded[name] == nil then loaded[name] = sources[name]() end
  return loaded[name]
end"""

# Redis guards globals with a metatable, which makes each use of one slow.
_LIBRARY = "cmsgpack, ipairs, math, next, pairs, pcall, redis, setmetatable, table, type, unpack"
_LOCALS = f"local {_LIBRARY} = {_LIBRARY}"


class ScriptFailed(RuntimeError):
    """A fault in the Lua, or in the data that it met."""


class LuaLibrary:
    """Its names carry a hash of its code, so two releases can share a Redis.

    `functions` maps each entry point to its Redis flags; the module `functions/<name>.lua` returns
    its `function(keys, args)`. `constants` become the module `constants`.
    """

    def __init__(
        self,
        link: RedisLink,
        folder: Path,
        *,
        functions: Mapping[str, Sequence[str]],
        constants: Mapping[str, int] | None = None,
    ) -> None:
        self._link = link
        self._functions = functions
        self._loading: dict[Pipe, asyncio.Future[Any]] = {}
        self._first_lines: list[tuple[int, str]] = []
        fields = ", ".join(f"{name} = {value}" for name, value in (constants or {}).items())
        lines = [*_LOADER.split("\n"), f"sources.constants = function() return {{ {fields} }} end"]
        for path in sorted(folder.rglob("*.lua")):
            relative = path.relative_to(folder)
            lines.append(f'sources["{".".join(relative.with_suffix("").parts)}"] = function() {_LOCALS}')
            self._first_lines.append((len(lines) + 2, relative.as_posix()))
            lines += [*path.read_text("utf-8").split("\n"), "end"]
        digest = hashlib.sha256(repr((lines, functions)).encode()).hexdigest()
        self.name = f"haversack_{digest[:12]}"
        lines += [self._registration(function, flags) for function, flags in functions.items()]
        self.source = "\n".join([f"#!lua name={self.name}", *lines])

    def _registration(self, function: str, flags: Sequence[str]) -> str:
        callback = f'function(keys, args) return require("functions.{function}")(keys, args) end'
        flag_list = ", ".join(json.dumps(flag) for flag in flags)
        fields = f'function_name = "{self.name}_{function}", callback = {callback}, flags = {{ {flag_list} }}'
        return f"redis.register_function({{ {fields} }})"

    async def call(
        self, function: str, keys: Sequence[Argument], *args: Argument, durable: bool = True
    ) -> Any:
        """Runs a function, loading the library first if this Redis lacks it."""
        assert function in self._functions  # Loading would never end.
        send = self._link.call if durable else self._link.look
        command = ("FCALL", f"{self.name}_{function}", len(keys), *keys, *args)
        try:
            while True:
                try:
                    return await send(*command)
                except ErrorReply as error:
                    if "Function not found" not in str(error):
                        raise
                    await self._load_into(error.origin)
        except ErrorReply as error:
            raise ScriptFailed(re.sub(r"user_function:(\d+)", self._file_and_line, str(error))) from None

    async def _load_into(self, pipe: Pipe) -> None:
        """Each primary of a cluster needs its own copy."""
        if pipe not in self._loading or self._loading[pipe].done():
            self._loading[pipe] = pipe.look("FUNCTION", "LOAD", "REPLACE", self.source)
        await asyncio.shield(self._loading[pipe])

    def _file_and_line(self, match: re.Match[str]) -> str:
        line = int(match[1])
        first, file = max((entry for entry in self._first_lines if entry[0] <= line), default=(1, "loader"))
        return f"{file}:{line - first + 1}"
