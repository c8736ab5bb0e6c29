"""An ordinary caller in a process of its own, so that the load generator's work does not count as its wait.

    python -m benchmarks.bystander inventory|loot ADDRESS OWNER

It prints a line once it is connected, calls until its input closes, and prints each call's seconds as JSON.
Nothing is retried, so any failure ends it.
"""

import json
import select
import sys
import time
from collections.abc import Callable

from haversack import Inventory, Loot, ops

PAUSE_SECONDS = 0.005
CALL_SECONDS = 60


def main(server: str, address: str, owner: str) -> None:
    inventory = Inventory(address, timeout=CALL_SECONDS, retry=False)
    loot = Loot(address, timeout=CALL_SECONDS, retry=False)
    calls: dict[str, Callable[[], object]] = {
        "inventory": lambda: inventory.apply(owner, ops.add("material_0")),
        "loot": lambda: loot.get_odds(table="monster"),
    }
    calls[server]()
    print("ready", flush=True)
    latencies: list[float] = []
    while not (latencies and select.select([sys.stdin], [], [], PAUSE_SECONDS)[0]):
        started = time.perf_counter()
        calls[server]()
        latencies.append(time.perf_counter() - started)
    print(json.dumps(latencies))


if __name__ == "__main__":
    main(*sys.argv[1:])
