"""Counts what a run reached, so that it cannot pass by doing nothing."""

from collections import Counter

from haversack import errors
from haversack.v1 import operations_pb2 as pb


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
        for operation, result in zip(transaction.operations, answer.results, strict=True):
            self.features["left over"] += bool(result.left_over) and not operation.HasField("merge")
            self.features["overflow"] += any(each.container == "overflow" for each in result.landed)
            self.features["into a bag"] += any(each.container.startswith("@") for each in result.landed)
            if operation.HasField("exchange") and (result.landed or result.given):
                self.features[pb.Authority.Name(operation.exchange.authority)] += 1

    def __str__(self):
        return "\n".join(f"{name}: {dict(counts.most_common())}" for name, counts in vars(self).items())
