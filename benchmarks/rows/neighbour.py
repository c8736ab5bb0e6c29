"""What one careless caller costs the others: a bystander's p99 beside each load, against its p99 alone."""

import asyncio
from functools import partial

from benchmarks.neighbours import LOADS, beside
from benchmarks.results import Finding
from benchmarks.session import Session


async def bystander(session: Session) -> Finding:
    samples, details, ratios = {}, {}, {}
    idle = partial(asyncio.sleep, session.sizes.round_seconds)
    for server in dict.fromkeys(server for _, server in LOADS.values()):
        samples[f"{server} alone"] = await beside(session, server, idle)
    for name, (load, server) in LOADS.items():
        async with load(session) as work:
            samples[name] = await beside(session, server, work)
        ratios[name] = samples[name].latency_ms(99) / samples[f"{server} alone"].latency_ms(99)
        details[f"{name}: p99, times that alone"] = ratios[name]
        details[f"{name}: the longest wait, ms"] = max(samples[name].latencies) * 1000
    worst = max(ratios, key=ratios.__getitem__)
    return Finding(f"{ratios[worst]:.0f} × beside {worst}", ratios[worst], samples=samples, details=details)
