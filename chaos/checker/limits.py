"""No race and no fault takes a player past one of the limits that every edition has."""

from collections import Counter

from chaos.checker.verdict import Promise, Verdict
from chaos.content import MOST_CHARMS_WORN, MOST_IN_QUIVER, MOST_KEYS, MOST_ON_BELT, MOST_SWORDS_CARRIED
from haversack.v1.state_pb2 import Snapshot


def judge_limits(verdict: Verdict, snapshot: Snapshot) -> None:
    if snapshot.info.template != "player":
        return
    quivers = {f"@{item.id}" for item in snapshot.items if item.definition == "quiver"}
    limits = {
        "keys": MOST_KEYS,
        "charms worn": MOST_CHARMS_WORN,
        "on the belt": MOST_ON_BELT,
        "in the quiver": MOST_IN_QUIVER,
        "swords carried": MOST_SWORDS_CARRIED,
    }
    counts: Counter[str] = Counter()
    for item in snapshot.items:
        name, container = item.definition, item.position.container
        counts["keys"] += item.count * (name == "key")
        counts["charms worn"] += item.count * (name == "charm" and container == "gear")
        counts["on the belt"] += item.count * (item.position.slot == "belt")
        counts["in the quiver"] += item.count * (container in quivers)
        counts["swords carried"] += item.count * (name == "sword" and container in ("bag", "gear"))
    for what, most in limits.items():
        verdict.expect(Promise.ATOMIC, counts[what] <= most, f"{snapshot.owner} has {counts[what]} {what}")
