"""Exports owners from both services into one file, and imports them again."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence, Set
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, groupby
from pathlib import Path

from haversack import Inventory, Loot, errors, values
from haversack.v1.inventory_pb2 import CheckRollbackResponse
from haversack.v1.ledger_pb2 import LEDGER_STATE_UNREACHABLE
from haversack_inventory.admin.backup import from_json
from haversack_kit.stored_format import FORMAT
from haversack_tools.support import content_copy, export_file
from haversack_tools.support.cut import Cut
from haversack_tools.support.export_file import BadExport, Record
from haversack_tools.support.work import Progress, in_parallel, unseen

_BAD_RECORD = (errors.BadRequest, errors.LimitExceeded, errors.NewerFormat)


def export(
    inventory: Inventory, loot: Loot, path: Path, *, only: Sequence[str] = (), progress: Progress = unseen
) -> Counter[str]:
    """Writes the owners named, or else all of them and the content, as they were at one cut.

    Returns how many of each kind.
    """
    written: Counter[str] = Counter()
    found: set[str] = set()

    def records() -> Generator[Record, None, None]:
        with Cut(inventory, loot, only, progress) as cut:
            for record in chain(cut.players(path.parent), cut.owners()):
                if not record.data.get("continues"):
                    written[record.kind] += 1
                    found.update([record.name] if only else [])
                yield record
        if unknown := [name for name in only if name not in found]:
            raise errors.OwnerNotFound(f"neither service has anything of {unknown[0]!r}")
        for version in () if only else content_copy.Content(inventory, loot).records():
            written[version.kind] += 1
            yield version

    loot.get_tables()  # A loot service that is away should stop the export before it begins.
    with closing(records()) as copied:
        export_file.write(path, copied)
    return written


class RollbackRefused(Exception):
    """Some owners have traded since the export with others that are not going back to it, or may have."""

    def __init__(self, objections: Sequence[str]) -> None:
        super().__init__(objections[0])
        self.objections = objections


@dataclass
class Tally:
    added: int = 0
    replaced: int = 0
    existing: list[str] = field(default_factory=list)
    """Those that were left as they are."""
    refused: list[str] = field(default_factory=list)
    """A message for each, with its line."""


class Import:
    """An import of an export file, which is checked whole before `run` changes anything.

    Its tallies hold even if `run` is cut off.
    """

    def __init__(self, path: Path, *, only: Sequence[str] = (), progress: Progress = unseen) -> None:
        self._path = path
        self._only = set(only)
        self._content: list[Record] = []
        self.names: dict[str, set[str]] = {"owner": set(), "player": set()}
        self.tallies = {"owner": Tally(), "player": Tally()}
        self.versions_published = 0
        self.overridden: list[str] = []
        """The objections that `force` has set aside."""
        self._moments: dict[str, str] = {}
        started_ms = cache(lambda: export_file.started_ms(path))
        for record in progress(export_file.read(path), "Checking the file"):
            if record.kind in content_copy.KINDS:
                self._content += [] if only else [record]
            elif self._wants(record):
                self.names[record.kind].add(record.name)
                if record.kind == "owner":  # In format 1, only the file says when its copies were made.
                    moment = record.data.get("moment") or started_ms()
                    self._moments[record.name] = str(moment)
        if unknown := sorted(self._only.difference(*self.names.values())):
            raise BadExport(f"{path} has nothing of {unknown[0]!r}")

    def run(
        self,
        inventory: Inventory,
        loot: Loot,
        *,
        overwrite: bool = False,
        force: bool = False,
        content: bool = True,
        progress: Progress = unseen,
    ) -> None:
        loot.get_tables()  # A loot service that is away should stop the import before it begins.
        partners = self._check_rollbacks(inventory, force, progress) if overwrite else {}
        refusals: dict[str, errors.Refused] = {}
        if content and self._content:
            self._publish(content_copy.Content(inventory, loot), overwrite)
        elif not inventory.get_catalog().version:
            raise BadExport(f"the owners in {self._path} need their content; publish the pack first")

        def store(records: list[Record]) -> tuple[Record, bool | errors.Refused]:
            first = records[0]
            try:
                if first.kind == "player":
                    if of_owner := refusals.get(first.name):
                        held_back = f"the loot data of {first.name!r} stays as it is, like its owner"
                        return first, type(of_owner)(held_back)
                    texts = [values.as_json(record.data) for record in records]
                    return first, loot.import_player(texts, overwrite=overwrite)
                replaced = inventory.import_owner(
                    self._json_of(first),
                    overwrite=overwrite,
                    force=force,
                    together_with=partners.get(first.name, ()),
                )
                if overwrite and first.name not in self.names["player"]:
                    loot.import_player([_empty_player(first.name)], overwrite=True)
            except errors.OwnerExists as refusal:
                if first.kind == "player" and first.name not in left_alone:
                    loot.import_player(_lasting_once_keys(records))
                return first, refusal
            except (errors.TradedSince, *_BAD_RECORD) as refusal:
                refusals[first.name] = refusal
                return first, refusal
            return first, replaced

        # Owners first, because a pending roll is voided if it finds its receiver missing.
        for kind in self.names:
            left_alone = set(self.tallies["owner"].existing)
            outcomes = in_parallel(store, self._groups(kind))
            for record, outcome in progress(outcomes, f"Importing {kind}s", len(self.names[kind])):
                self._count(record, outcome)

    def _check_rollbacks(self, inventory: Inventory, force: bool, progress: Progress) -> dict[str, list[str]]:
        """Returns, for each owner, those of its trading partners that go back with it."""

        def check(owner: str) -> tuple[str, CheckRollbackResponse]:
            try:
                moment, together = self._moments[owner], partners.get(owner, ())
                return owner, inventory.check_rollback(owner, moment, together_with=together)
            except _BAD_RECORD:
                return owner, CheckRollbackResponse()  # Its import will be refused, with its line.

        partners: dict[str, list[str]] = {}
        checks = progress(in_parallel(check, self._moments), "Looking for trades", len(self._moments))
        traders = {owner: found for owner, found in checks if found.objection or found.counterparties}
        going_back = self._importable({each for found in traders.values() for each in found.counterparties})
        for owner, found in traders.items():
            if together := [each for each in found.counterparties if each in going_back]:
                partners[owner] = together
        traders.update(in_parallel(check, partners))
        objections = [found.objection for found in traders.values() if found.objection]
        if objections and not force:
            raise RollbackRefused(objections)
        self.overridden = objections
        return partners

    def _importable(self, owners: Set[str]) -> set[str]:
        """Returns those of the owners whose copies are in the import, and are sound enough to be stored."""
        sound = set()
        for record, *_ in self._groups("owner") if owners else ():
            if record.name in owners:
                with suppress(*_BAD_RECORD):
                    sound.add(from_json(self._json_of(record)).owner)
        return sound

    def _json_of(self, owner: Record) -> str:
        return values.as_json(owner.data | {"moment": self._moments[owner.name]})

    def _wants(self, record: Record) -> bool:
        return not self._only or record.name in self._only

    def _groups(self, kind: str) -> Iterator[list[Record]]:
        wanted = (each for each in export_file.read(self._path) if each.kind == kind and self._wants(each))
        return (list(parts) for _, parts in groupby(wanted, lambda record: record.name))

    def _publish(self, content: content_copy.Content, overwrite: bool) -> None:
        if other := content.first_difference(self._content):
            raise BadExport(
                f"{self._path}:{other.line}: {other.kind} version {other.name} is other content in this "
                "deployment. Import into an empty one, or pass --no-content and lose the replay of old rolls"
            )
        if not overwrite and (newer := content.first_to_supersede(self._content)):
            raise BadExport(
                f"{self._path}:{newer.line}: {newer.kind} version {newer.name} would supersede the content "
                "in this deployment; pass --overwrite to publish it, or --no-content"
            )
        self.versions_published = content.publish_missing(self._content)

    def _count(self, record: Record, outcome: bool | errors.Refused) -> None:
        tally = self.tallies[record.kind]
        if isinstance(outcome, errors.OwnerExists):
            tally.existing.append(record.name)
        elif isinstance(outcome, errors.Refused):
            tally.refused.append(f"{self._path}:{record.line}: {outcome.message} ({outcome.reason})")
        elif outcome:
            tally.replaced += 1
        else:
            tally.added += 1


def _empty_player(name: str) -> str:
    """Returns the loot data of a player that had none. Unlike an erasure, it leaves the ledger alone."""
    nothing = {"continues": False, "pity": {}, "rolls": [], "once_keys": []}
    return values.as_json({"format": FORMAT, "player": name} | nothing)


def _lasting_once_keys(parts: Sequence[Record]) -> Iterator[str]:
    """Yields parts that add only the once keys that format 1 kept apart from their owner."""
    for part in parts:
        keys = [
            key for key in part.data.get("once_keys", ()) if not (key.get("ticket") or key.get("receipt"))
        ]
        if keys:
            only_keys = {"continues": True, "pity": {}, "rolls": [], "once_keys": keys}
            yield values.as_json(part.data | only_keys)


def erase(inventory: Inventory, loot: Loot, player: str) -> bool:
    """Erases a player from both services. Returns False if the id is unknown, and so perhaps mistyped.

    It needs no database: each service's archiver deletes the player's rows when it comes to the erasure.
    """
    loot.get_tables()  # A loot service that is away should stop the erasure before it begins.
    was_known = _is_known(inventory, player)
    inventory.erase_owner(player)  # First, so that no roll can be delivered to it any more.
    return loot.erase_player(player) or was_known


def _is_known(inventory: Inventory, owner: str) -> bool:
    try:
        inventory.audit_owner(owner)  # Unlike a plain reading, it gets on with a damaged owner.
    except errors.OwnerNotFound:
        with suppress(errors.Unavailable, errors.LedgerMismatch):  # Then it may well have a history.
            if inventory.get_ledger().state != LEDGER_STATE_UNREACHABLE:
                return next(inventory.history(owner), None) is not None
    return True
