"""`haversack odds` as a designer runs it: a process that starts, reads and checks a pack, and prints."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from benchmarks.load import WrongAnswer

Files = dict[str, str]
"""A pack: each file's text, by its name."""


def as_yaml(tables: dict[str, Any]) -> Files:
    return {"pack.yaml": yaml.safe_dump(pack_of(tables), default_flow_style=None)}


def as_json(tables: dict[str, Any]) -> Files:
    return {"pack.json": json.dumps(pack_of(tables), indent=2)}


def as_csv(tables: dict[str, Any]) -> Files:
    """For tables whose entries all have the same keys."""
    sheets = {
        "items.csv": [{"id": name, **item} for name, item in pack_of(tables)["items"].items()],
        "tables.csv": [
            {"id": name, "rolls": "{}-{}".format(*each["rolls"])} for name, each in tables.items()
        ],
        "entries.csv": [{"table": name, **entry} for name in tables for entry in tables[name]["entries"]],
    }
    return {
        name: "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])
        for name, rows in sheets.items()
    }


def pack_of(tables: dict[str, Any]) -> dict[str, Any]:
    items = [entry["item"] for table in tables.values() for entry in table["entries"] if "item" in entry]
    return {"items": {item: {"name": item.title()} for item in items}, "tables": tables}


def seconds(files: Files, rounds: int) -> list[float]:
    """By the clock, of each run on the table named top."""
    with TemporaryDirectory(prefix="haversack-bench-") as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        return [_run(folder) for _ in range(rounds)]


def _run(pack: str) -> float:
    command = [sys.executable, "-m", "haversack_tools", "odds", pack, "top"]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    taken = time.perf_counter() - started
    if done.returncode or "1 in " not in done.stdout:
        raise WrongAnswer(f"haversack odds said: {done.stderr or done.stdout}")
    return taken
