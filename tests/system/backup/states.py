"""What the backup tests look at, and wait for."""

import json
from collections import Counter

from haversack.v1.economy_pb2 import ImbalanceKind
from tests.helpers.waiting import wait_until


def holdings_in(owner_json):
    records = json.loads(owner_json)["records"]
    held = Counter()
    for field, record in records.items():
        if field.startswith("i:"):
            held[record[0]] += record[1]
    return held


def imbalances(inventory):
    return sorted(
        (
            ImbalanceKind.Name(each.kind).removeprefix("IMBALANCE_KIND_"),
            each.owner,
            each.definition,
            each.amount,
        )
        for each in inventory.audit_ledger()
    )


def export_keys(deployment):
    stored = deployment.keys()
    return [key for key in stored if ":export:" in key]


def wait_until_trimmed(deployment):
    def is_trimmed():
        stored = deployment.keys()
        return not any(key.endswith(":history") for key in stored)

    wait_until(is_trimmed)
