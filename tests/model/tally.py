"""Counts what a run reached, so that it cannot pass by doing nothing."""

from collections import Counter

from haversack import errors
from haversack.v1 import operations_pb2 as pb
from tests.model.reference.state import duplicate
from tests.model.reference.timing import has_come


def _is_kept_apart_by_expiry(item):
    return item.home.kind != "ground" and any(
        other.room and other.expires != item.expires and other.is_like(duplicate(item, expires=other.expires))
        for other in item.home.held
    )


class Tally:
    def __init__(self):
        self.accepted, self.refused = Counter(), Counter()
        self.reasons, self.features = Counter(), Counter()

    def count(self, transaction, answer):
        kinds = [operation.WhichOneof("kind") for operation in transaction.operations]
        if isinstance(answer, errors.Refused):
            self.features["refused transaction"] += 1
            self.reasons[answer.reason] += 1
            if answer.operation is not None:
                self.refused[kinds[answer.operation]] += 1
            return
        self.accepted.update(kinds)
        self.features["accepted transaction"] += 1
        self.features["several operations"] += len(kinds) > 1
        self.features["made_by"] += "made_by" in str(transaction)
        self.features["a new item's container"] += "@#" in str(transaction)
        self.features["the server's act"] += transaction.server_act
        for operation, result in zip(transaction.operations, answer.results, strict=True):
            self.features["made with contents"] += any(each.contents for each in operation.add.items)
            self.features["part attached"] += any(each.container.endswith("/mods") for each in result.landed)
            self.features["left over"] += bool(result.left_over) and not operation.HasField("merge")
            self.features["overflow"] += any(each.container == "overflow" for each in result.landed)
            self.features["into a bag"] += any(each.container.startswith("@") for each in result.landed)
            if operation.HasField("exchange") and (result.landed or result.given):
                self.features[pb.Authority.Name(operation.exchange.authority)] += 1

    def count_times(self, transaction, answer, before, after):
        """Of an accepted transaction, by what its owners were and what they became."""
        features, actor = self.features, after[0]
        old = {item.id: item for owner in before for item in owner.items()}
        new = {item.id: item for owner in after for item in owner.items()}
        features["owner's lifetime changed"] += before[0].expires != actor.expires
        for operation, result in zip(transaction.operations, answer.results, strict=True):
            features["headroom with a destination"] += operation.expect.headroom.HasField("to")
            if operation.WhichOneof("kind") in ("add", "transfer", "exchange"):
                landed = [new[each.item_id] for each in result.landed if each.item_id in new]
                features["kept apart by expiry"] += any(map(_is_kept_apart_by_expiry, landed))
        merged = {name for name in old.keys() & new.keys() if new[name].count > old[name].count}
        features["timed stacks merged"] += any(old[name].expires and new[name].expires for name in merged)
        if len(before) > 1 and not any(each.exchange.authority for each in transaction.operations):
            left = {item.id: item.count for item in after[1].items()}
            features["taken after a reservation lapsed"] += any(
                item.terms.exclude(actor.id, now_ms=0) and left.get(item.id, 0) < item.count
                for item in before[1].items()
            )

    def count_expiry(self, due):
        for item in due:
            is_on_ground = item.home.outwards()[-1].kind == "ground"
            self.features["item expired" if has_come(item.expires, due[item]) else "drop despawned"] += 1
            self.features["worn or active item expired"] += item.home.kind == "equipment" or (
                item.home.kind == "hotbar" and item.home.active == item.spot
            )
            if item.contents():
                self.features["full bag ended on the ground" if is_on_ground else "bag spilled"] += 1

    def __str__(self):
        return "\n".join(f"{name}: {dict(counts.most_common())}" for name, counts in vars(self).items())
