"""Exports owners from both services into one file, and imports them again."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from haversack import Inventory, Loot, errors, values
from haversack_tools.support import content_copy, export_file
from haversack_tools.support.export_file import BadExport, Record
from haversack_tools.support.work import Progress, in_parallel, unseen

_BAD_RECORD = (errors.BadRequest, errors.LimitExceeded, errors.NewerFormat)


def export(
    inventory: Inventory, loot: Loot, path: Path, *, only: Sequence[str] = (), progress: Progress = unseen
) -> Counter[str]:
    """Writes the owners named, or else all of them and the content. Returns how many of each kind."""
    written: Counter[str] = Counter()
    found: set[str] = set()

    def player(name: str) -> list[Record]:
        return [Record("player", json.loads(part)) for part in loot.export_player(name)]

    def owner(name: str) -> list[Record]:
        try:
            return [Record("owner", json.loads(inventory.export_owner(name)))]
        except errors.OwnerNotFound:
            return []

    def records() -> Iterator[Record]:
        # Loot first: a roll that is copied as delivered is then in its receiver's copy too, and one that
        # is copied as pending will meet its once key there if it has arrived meanwhile.
        for label, listing, copy in (
            ("players", loot.list_players, player),
            ("owners", inventory.list_owners, owner),
        ):
            names = sorted(set(only) or progress(listing(), f"Listing {label}"))
            for copies in progress(in_parallel(copy, names), f"Exporting {label}", len(names)):
                written.update(first.kind for first in copies[:1])
                found.update(first.name for first in copies[:1] if only)
                yield from copies
        if unknown := [name for name in only if name not in found]:
            raise errors.OwnerNotFound(f"neither service has anything of {unknown[0]!r}")
        for version in () if only else content_copy.Content(inventory, loot).records():
            written[version.kind] += 1
            yield version

    export_file.write(path, records())
    return written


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
        for record in progress(export_file.read(path), "Checking the file"):
            if record.kind in content_copy.KINDS:
                self._content += [] if only else [record]
            elif self._wants(record):
                self.names[record.kind].add(record.name)
        if unknown := sorted(self._only.difference(*self.names.values())):
            raise BadExport(f"{path} has nothing of {unknown[0]!r}")

    def run(
        self,
        inventory: Inventory,
        loot: Loot,
        *,
        overwrite: bool = False,
        content: bool = True,
        progress: Progress = unseen,
    ) -> None:
        loot.get_tables()  # A loot service that is away should stop the import before it begins.
        if content and self._content:
            self._publish(content_copy.Content(inventory, loot), overwrite)
        elif not inventory.get_catalog().version:
            raise BadExport(f"the owners in {self._path} need their content; publish the pack first")

        def store(records: list[Record]) -> tuple[Record, bool | errors.Refused]:
            first, texts = records[0], [values.as_json(record.data) for record in records]
            try:
                if first.kind == "player":
                    return first, loot.import_player(texts, overwrite=overwrite)
                replaced = inventory.import_owner(texts[0], overwrite=overwrite)
                if overwrite and first.name not in self.names["player"]:
                    loot.erase_player(first.name)  # It had no pity and no once keys when it was exported.
            except errors.OwnerExists as refusal:
                if first.kind == "player" and first.name not in left_alone:
                    loot.import_player(_lasting_once_keys(records))
                return first, refusal
            except _BAD_RECORD as refusal:
                return first, refusal
            return first, replaced

        # Owners first, because a pending roll is voided if it finds its receiver missing.
        for kind in self.names:
            left_alone = set(self.tallies["owner"].existing)
            outcomes = in_parallel(store, self._groups(kind))
            for record, outcome in progress(outcomes, f"Importing {kind}s", len(self.names[kind])):
                self._count(record, outcome)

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
    """Erases a player from both services. Returns False if the id is unknown, and so perhaps mistyped."""
    loot.get_tables()  # A loot service that is away should stop the erasure before it begins.
    was_known = _is_known(inventory, player)
    inventory.erase_owner(player)  # First, so that no roll can be delivered to it any more.
    return loot.erase_player(player) or was_known


def _is_known(inventory: Inventory, owner: str) -> bool:
    try:
        inventory.audit_owner(owner)  # Unlike a plain reading, it gets on with a damaged owner.
    except errors.OwnerNotFound:
        return next(inventory.history(owner), None) is not None
    return True
