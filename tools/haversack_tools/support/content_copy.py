"""Copies every version of the content under its own number, which logged rolls need for their replay."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from haversack import Inventory, Loot
from haversack.errors import ContentNotFound, InvalidContent
from haversack.v1.loot_pb2 import RollerRules
from haversack_kit.stored_format import FORMAT
from haversack_tools.support.export_file import Record

KINDS = ("catalog", "tables")
FIRST_RULES: dict[str, Any] = {"number": 1, "stackable": []}
"""Those of tables in an export of format 1, which does not name them."""


class Content:
    def __init__(self, inventory: Inventory, loot: Loot) -> None:
        self._inventory = inventory
        self._loot = loot

    def records(self) -> Iterator[Record]:
        # The tables first, so that none needs a catalog that was published too late to be here.
        for kind in reversed(KINDS):
            for version in range(1, self._latest(kind) + 1):
                yield Record(kind, self._version(kind, version))

    def first_difference(self, records: Sequence[Record]) -> Record | None:
        """Returns the first record whose version is published here with other content."""
        latest = self._latest_of_each()
        published = (record for record in records if record.name <= latest[record.kind])
        return next((each for each in published if self._differs(each)), None)

    def _differs(self, record: Record) -> bool:
        """An export's format number is no part of the content."""
        implied = {"rules": FIRST_RULES} if record.kind == "tables" else {}
        return implied | record.data | {"format": FORMAT} != self._version(record.kind, record.name)

    def first_to_supersede(self, records: Sequence[Record]) -> Record | None:
        """Returns the first record that would become newer than the content published here."""
        latest = self._latest_of_each()
        return next((record for record in records if 0 < latest[record.kind] < record.name), None)

    def publish_missing(self, records: Sequence[Record]) -> int:
        """Publishes the versions that the services lack, and returns how many.

        Tables are checked against the latest catalog, so each goes in after the first catalog that suits it.
        """
        latest = self._latest_of_each()
        missing = [record for record in records if record.name > latest[record.kind]]
        catalogs = (record for record in missing if record.kind == "catalog")
        for tables in (record for record in missing if record.kind == "tables"):
            while True:
                try:
                    self._publish(tables)
                    break
                except (ContentNotFound, InvalidContent):
                    if not (catalog := next(catalogs, None)):
                        raise
                    self._publish(catalog)
        for catalog in catalogs:
            self._publish(catalog)
        return len(missing)

    def _latest_of_each(self) -> dict[str, int]:
        return {kind: self._latest(kind) for kind in KINDS}

    def _latest(self, kind: str) -> int:
        return self._inventory.get_catalog().version if kind == "catalog" else self._loot.get_tables().version

    def _version(self, kind: str, version: int) -> dict[str, Any]:
        heading = {"format": FORMAT, "version": version}
        if kind == "catalog":
            return heading | {"content": self._inventory.get_catalog(version).sections()}
        tables = self._loot.get_tables(version)
        rules = {"number": tables.rules.number, "stackable": list(tables.rules.stackable)}
        return heading | {
            "rules": rules,
            "min_catalog_version": tables.min_catalog_version,
            "content": json.loads(tables.tables_json),
        }

    def _publish(self, record: Record) -> None:
        content, previous = record.data["content"], record.name - 1
        if record.kind == "catalog":
            # It lists the retired items that it had, and must gain no others.
            self._inventory.publish_catalog(content, replaces_version=previous, forget_retired=True)
        else:
            least, rules = (
                record.data["min_catalog_version"],
                RollerRules(**record.data.get("rules", FIRST_RULES)),
            )
            self._loot.publish_tables(
                content, min_catalog_version=least, replaces_version=previous, rules=rules
            )
