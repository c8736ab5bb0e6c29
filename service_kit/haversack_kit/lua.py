"""Bundles a folder of ordinary Lua modules into one Redis Functions library, and calls it."""

import asyncio
import contextlib
import hashlib
import json
import logging
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from haversack.errors import Unavailable
from haversack_kit.link import Argument, ErrorReply, RedisFull, RedisLink
from haversack_kit.link.pipe import Pipe
from haversack_kit.tasks import detach

log = logging.getLogger(__name__)

Send = Callable[..., Awaitable[Any]]
Constant = int | str | tuple[str, ...]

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

# A full Redis refuses a function without flags before it starts. Its twin may run, up to its first write.
_TWIN, _TWIN_FLAGS = "_without_writes", ("no-writes",)
_TWIN_TRIED_TO_WRITE = re.compile("Write commands are not allowed|OOM command not allowed")  # Redis; Valkey.
MOST_LOADS = 10

# One FCALL runs a slice of calls, which spares each the cost of starting a script. Its first argument has the
# numbers of each call's keys and arguments, a byte for each. A call that fails gives an error in its place.
# Each function's third argument is then a table that the slice's calls share.
_SLICED = "_each"
_RUN_SLICE = """\
local function run_slice(run, keys, args)
  local replies, slice, counts, key, arg = {}, {}, args[1], 1, 2
  for call = 1, #counts / 2 do
    local key_count, arg_count = counts:byte(2 * call - 1, 2 * call)
    local own_keys = { unpack(keys, key, key + key_count - 1) }
    local ran, reply = pcall(run, own_keys, { unpack(args, arg, arg + arg_count - 1) }, slice)
    if not ran then
      reply = { err = type(reply) == "table" and reply.err or "ERR " .. tostring(reply) }
    end
    replies[call], key, arg = reply or false, key + key_count, arg + arg_count
  end
  return replies
end"""
# Redis serves nobody else during a slice.
CALLS_IN_SLICE = 16

Call = tuple[Sequence[Argument], Sequence[Argument]]
"""A function's keys and arguments."""


def _literal(value: Constant) -> str:
    """Returns the value as Lua source. Strings must be printable ASCII, which JSON and Lua quote alike."""
    return f"{{ {', '.join(map(_literal, value))} }}" if isinstance(value, tuple) else json.dumps(value)


class ScriptFailed(RuntimeError):
    """A fault in the Lua, or in the data that it met."""


class LuaLibrary:
    """A service's Redis functions. Their names carry a hash of the code, so two releases can share a Redis.

    `functions` maps each entry point to its Redis flags; the module `functions/<name>.lua` returns
    its `function(keys, args)`. `constants` become the module `constants`.
    """

    def __init__(
        self,
        link: RedisLink,
        service: str,
        folder: Path,
        *,
        functions: Mapping[str, Sequence[str]],
        constants: Mapping[str, Constant] | None = None,
    ) -> None:
        self._link = link
        self._functions = functions
        self._loading: dict[Pipe, asyncio.Task[None]] = {}
        self._tidied: set[Pipe] = set()
        self._same_service = re.compile(rf"haversack_({service}_)?[0-9a-f]{{12}}")
        self._first_lines: list[tuple[int, str]] = []
        fields = ", ".join(f"{name} = {_literal(value)}" for name, value in (constants or {}).items())
        lines = [
            *f"{_LOADER}\n{_RUN_SLICE}".split("\n"),
            f"sources.constants = function() return {{ {fields} }} end",
        ]
        for path in sorted(folder.rglob("*.lua")):
            relative = path.relative_to(folder)
            lines.append(f'sources["{".".join(relative.with_suffix("").parts)}"] = function() {_LOCALS}')
            self._first_lines.append((len(lines) + 2, relative.as_posix()))
            lines += [*path.read_text("utf-8").split("\n"), "end"]
        digest = hashlib.sha256(repr((lines, functions)).encode()).hexdigest()
        self.name = f"haversack_{service}_{digest[:12]}"
        self._prefix = f"haversack_{digest[:12]}_"
        self._modules = "\n".join(lines)
        registrations = [
            self._registration(function, suffix, flags)
            for function, flags in functions.items()
            for suffix in ("", _SLICED)
        ]
        registrations += [
            self._registration(function, _TWIN, _TWIN_FLAGS)
            for function, flags in functions.items()
            if not flags
        ]
        self.source = "\n".join([f"#!lua name={self.name}", self._modules, *registrations])

    def _registration(self, function: str, suffix: str, flags: Sequence[str]) -> str:
        run = f'require("functions.{function}")'
        body = f"run_slice({run}, keys, args)" if suffix == _SLICED else f"{run}(keys, args)"
        callback = f"function(keys, args) return {body} end"
        flag_list = ", ".join(json.dumps(flag) for flag in flags)
        name = f"{self._prefix}{function}{suffix}"
        fields = f'function_name = "{name}", callback = {callback}, flags = {{ {flag_list} }}'
        return f"redis.register_function({{ {fields} }})"

    async def call(
        self, function: str, keys: Sequence[Argument], *args: Argument, durable: bool = True
    ) -> Any:
        """Runs a function, loading the library first if this Redis lacks it.

        On a full Redis it still runs if its flags allow that, or if it turns out to write nothing.
        """
        send, rest = self._link.ask_durably if durable else self._link.ask, (len(keys), *keys, *args)
        try:
            try:
                return await self._call_loaded(send, function, rest)
            except RedisFull as full:
                return await self._call_when_full(send, function, rest, full)
        except ErrorReply as error:
            raise self._failure(error) from None

    async def call_each(self, function: str, calls: Sequence[Call]) -> list[Any]:
        """Runs a function for each of the calls, in order and durably. An error is returned in its place.

        On a cluster, all their keys must lie in one slot.
        """
        slices = [calls[start : start + CALLS_IN_SLICE] for start in range(0, len(calls), CALLS_IN_SLICE)]
        sent = [self._send_slice(function, each) for each in slices]
        if len(calls) >= CALLS_IN_SLICE:
            self._link.hurry(calls[0][0][0])
        replies: list[Any] = []
        for some, found in zip(slices, await asyncio.gather(*sent, return_exceptions=True), strict=True):
            if isinstance(found, RedisFull | ErrorReply):  # None of them has run; `call` knows what to do.
                one_by_one = [self.call(function, keys, *args) for keys, args in some]
                replies += await asyncio.gather(*one_by_one, return_exceptions=True)
            elif isinstance(found, BaseException):
                replies += [found] * len(some)
            else:
                replies += [self._failure(each) if type(each) is ErrorReply else each for each in found]
        return replies

    def _send_slice(self, function: str, calls: Sequence[Call]) -> asyncio.Future[Any]:
        keys: list[Argument] = []
        args: list[Argument] = []
        counts = bytearray()
        for own_keys, own_args in calls:
            keys += own_keys
            args += own_args
            counts += bytes((len(own_keys), len(own_args)))
        name = self._prefix + function + _SLICED
        return self._link.ask_durably("FCALL", name, len(keys), *keys, bytes(counts), *args)

    def _failure(self, error: ErrorReply) -> ScriptFailed:
        return ScriptFailed(re.sub(r"user_(?:function|script):(\d+)", self._file_and_line, str(error)))

    async def _call_loaded(self, send: Send, function: str, rest: Sequence[Argument]) -> Any:
        for _ in range(MOST_LOADS):
            try:
                return await send("FCALL", self._prefix + function, *rest)
            except ErrorReply as error:
                if "Function not found" not in str(error):
                    raise
                await self._load_into(error.origin)
        raise Unavailable("Redis keeps losing the service's functions")

    async def _call_when_full(
        self, send: Send, function: str, rest: Sequence[Argument], full: RedisFull
    ) -> Any:
        flags = self._functions[function]
        try:
            if not flags:
                with contextlib.suppress(RedisFull):
                    return await self._call_loaded(send, function + _TWIN, rest)
            # A full Redis takes no new library, but it runs the same code as a script.
            heading = f"#!lua flags={','.join(flags or _TWIN_FLAGS)}"
            run = f'return require("functions.{function}")(KEYS, ARGV)'
            return await send("EVAL", f"{heading}\n{self._modules}\n{run}", *rest)
        except ErrorReply as error:
            raise full if _TWIN_TRIED_TO_WRITE.search(str(error)) else error from None

    async def _load_into(self, pipe: Pipe) -> None:
        """Loads the library into one primary. Concurrent callers share one load."""
        if pipe not in self._loading or self._loading[pipe].done():
            self._loading[pipe] = detach(self._load(pipe))
        await asyncio.shield(self._loading[pipe])

    async def _load(self, pipe: Pipe) -> None:
        await pipe.ask("FUNCTION", "LOAD", "REPLACE", self.source)
        if pipe not in self._tidied:
            self._tidied.add(pipe)
            await self._delete_other_releases(pipe)

    async def _delete_other_releases(self, pipe: Pipe) -> None:
        """Deletes this service's other libraries from a primary.

        A release that is still running loads its own again. Each process deletes only once, so two releases
        do not keep removing each other's.
        """
        try:
            for library in await pipe.ask("FUNCTION", "LIST", "LIBRARYNAME", "haversack_*"):
                if (name := library[1].decode()) != self.name and self._same_service.fullmatch(name):
                    await pipe.ask("FUNCTION", "DELETE", name)
        except ErrorReply as error:
            log.info("other releases' Lua libraries stay in redis", extra={"cause": str(error)})

    def _file_and_line(self, match: re.Match[str]) -> str:
        line = int(match[1])
        first, file = max((entry for entry in self._first_lines if entry[0] <= line), default=(1, "loader"))
        return f"{file}:{line - first + 1}"
