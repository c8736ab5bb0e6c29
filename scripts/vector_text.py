"""Turns a service's answers into JSON that is easy to read, and the same on every run."""

import json
import re
import time
from collections import Counter
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from haversack.v1.state_pb2 import Snapshot

WIDTH = 120
HOUR_MS = 3_600_000
START_MS = 1_800_000_000_000
"""Stands for the moment of the run. Every duration in the vectors is whole hours, or next to nothing."""

_MAP_FIELDS = ("definitions", "attributes", "blocked")


class Names:
    """Stable names for the ids that the service draws at random."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._used: Counter[str] = Counter()

    def give(self, random_id: str, name: str) -> None:
        self._names[random_id] = name

    def number(self, random_id: str, kind: str) -> None:
        """Such as "sword-2", unless it has a name already."""
        if random_id not in self._names:
            self._used[kind] += 1
            self.give(random_id, f"{kind}-{self._used[kind]}")

    def plain(self, value: Any, key: str = "") -> Any:
        """Messages as proto JSON, with ids renamed, times fixed and maps in order."""
        if isinstance(value, Snapshot):  # It orders containers by id, and the ids of bags change here.
            renamed = self.plain(MessageToDict(value))
            renamed["containers"].sort(key=lambda container: container["id"])
            return renamed
        if isinstance(value, Message):
            return self.plain(MessageToDict(value))
        if isinstance(value, dict):
            pairs = sorted(value.items()) if key in _MAP_FIELDS else value.items()
            return {name: self.plain(inner, name) for name, inner in pairs}
        if isinstance(value, list):
            return [self.plain(inner) for inner in value]
        if key.endswith(("atMs", "AtMs", "UntilMs")):
            return str(START_MS + round((int(value) - time.time() * 1000) / HOUR_MS) * HOUR_MS)
        if isinstance(value, str):  # A bag's container is "@", the bag's id, and perhaps "/" and a name.
            return re.sub("[^@/]+", lambda found: self._names.get(found[0], found[0]), value)
        return value


def layout(value: Any, indent: str = "", taken: int = 0) -> str:
    """JSON in which whatever fits on a line takes one."""
    flat = json.dumps(value)
    if len(indent) + taken + len(flat) < WIDTH or not isinstance(value, dict | list):
        return flat
    inner = indent + "  "
    if isinstance(value, list):
        lines = [layout(each, inner) for each in value]
    else:
        lines = [f'"{key}": {layout(each, inner, len(key) + 4)}' for key, each in value.items()]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{flat[-1]}"
