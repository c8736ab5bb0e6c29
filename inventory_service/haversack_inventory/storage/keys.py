"""Every Redis key of the inventory service. An owner's keys share a hash tag, and so a cluster slot."""

import re
from typing import NamedTuple

from haversack_kit.ledger import Layout
from haversack_kit.link.slots import least_numbers, slot_of_tag

# Part of the stored format. A cluster has one for each slot.
FLAG_SETS_ON_ONE_PRIMARY = 64


class OwnerKeys(NamedTuple):
    records: str
    """The hash of lua/state/records.lua. The owner's channel has the same name."""
    index_set: str
    """The sorted set of lua/state/index.lua."""
    log: str
    """The latest deltas, for watchers that have missed some."""
    history: str
    """The stream of lua/state/history.lua."""
    lock: str
    """On a cluster, the exchange that the owner has prepared and not finished."""
    flags: str
    """The ledger's flag set, which the owner shares with others in its slot."""
    export: str
    """The hash of lua/state/export.lua, which the owner shares with all that a script can hold with it."""


class Keys:
    def __init__(self, namespace: str, *, is_cluster: bool) -> None:
        self._pact = f"{namespace}:ledger"
        tags = least_numbers() if is_cluster else range(FLAG_SETS_ON_ONE_PRIMARY)
        self._flag_sets = [f"{namespace}:ledger:{{{tag}}}" for tag in tags]
        self.exports = [f"{namespace}:export:{{{tag}}}" for tag in (tags if is_cluster else [0])]
        self.catalog = f"{namespace}:catalog"
        self._prefix = f"{namespace}:owner:{{"
        self.histories_pattern = f"{self._prefix}*}}:history"
        self.exchanges_pattern = f"{self._prefix}*}}:exchange*"
        """Matches every lock and verdict. Ids hold no braces, so it matches nothing else."""

    def owner(self, owner: str) -> OwnerKeys:
        records = f"{self._prefix}{owner}}}"
        own = f"{records}:index", f"{records}:log", f"{records}:history", f"{records}:exchange"
        slot, flag_sets, exports = slot_of_tag(owner.encode()), self._flag_sets, self.exports
        return OwnerKeys(records, *own, flag_sets[slot % len(flag_sets)], exports[slot % len(exports)])

    def _flag_set_of(self, owner: str) -> str:
        return self._flag_sets[slot_of_tag(owner.encode()) % len(self._flag_sets)]

    @property
    def ledger_layout(self) -> Layout:
        return Layout(self._pact, self._flag_sets, self._flag_set_of, lambda owner: self.owner(owner).history)

    def receipt(self, owner: str, request_id: str) -> str:
        return f"{self._prefix}{owner}}}:receipt:{request_id}"

    def of_request(self, owner: str, request_id: str | None, counterparty: str = "") -> list[str]:
        """Returns the owner's keys, then any counterparty's, then the receipt if there is a request id."""
        keys = [*self.owner(owner)]
        if counterparty:
            keys += self.owner(counterparty)
        if request_id:
            keys.append(self.receipt(owner, request_id))
        return keys

    def staged_index(self, owner: str, attempt: str) -> str:
        """Returns the key in which an import builds the owner's index."""
        return f"{self._prefix}{owner}}}:import:{attempt}"

    def verdict(self, counterparty: str, attempt: str) -> str:
        return f"{self._prefix}{counterparty}}}:exchange:{attempt}"

    def owners_pattern(self, id_prefix: str) -> str:
        """Matches the records of the owners whose ids start with this text. No other key ends in a brace."""
        literal = re.sub(r"[\\*?\[\]]", r"\\\g<0>", id_prefix)
        return f"{self._prefix}{literal}*}}"

    def owner_of(self, key: bytes) -> str:
        return key.decode()[len(self._prefix) :].partition("}")[0]
