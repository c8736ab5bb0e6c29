"""Compares content with what is live, and sends it to the running services."""

from typing import NamedTuple

from haversack import Inventory, Loot
from haversack.errors import HaversackError, VersionConflict
from haversack_inventory.catalog.schema import Catalog
from haversack_loot.messages import rules_for
from haversack_loot.tables.schema import Tables
from haversack_tools.pack import Pack
from haversack_tools.pack.content_changes import Change, catalog_changes, tables_changes
from haversack_tools.text.terminal import CommandFailed


class Published(NamedTuple):
    part: str
    version: int
    changed: bool

    def __str__(self) -> str:
        return f"{self.part} version {self.version} ({'new' if self.changed else 'unchanged'})"


class LivePart(NamedTuple):
    """The catalog or the tables as they are live, and how a publication differs from them."""

    name: str
    version: int
    origin: str
    differs: bool
    changes: list[Change]


class Publication:
    """Compares a pack with the live content, and `send` replaces only the versions that it compared.

    A part that is None stays as it is.
    """

    def __init__(
        self,
        inventory: Inventory,
        loot: Loot,
        catalog: Catalog | None,
        tables: Tables | None,
        *,
        forget_retired: bool = False,
    ) -> None:
        self._inventory, self._loot = inventory, loot
        self._catalog, self._tables, self._forget_retired = catalog, tables, forget_retired
        # Reading both first also keeps a loot service that is away from leaving half a pack published.
        live_tables, live_catalog = loot.get_tables(), inventory.get_catalog()

        old_catalog = Catalog.model_validate(live_catalog.sections())
        new_catalog = (
            catalog.succeeding(old_catalog, forget_retired=forget_retired) if catalog else old_catalog
        )
        self.catalog = LivePart(
            "catalog",
            live_catalog.version,
            live_catalog.origin,
            new_catalog.model_dump_json() != old_catalog.model_dump_json(),
            list(catalog_changes(old_catalog, new_catalog)),
        )
        old_tables = Tables.model_validate_json(live_tables.tables_json)
        new_tables = tables or old_tables
        rules = rules_for(new_tables, {name: item.max_stack for name, item in new_catalog.items.items()})
        self.tables = LivePart(
            "tables",
            live_tables.version,
            live_tables.origin,
            new_tables.model_dump_json() != old_tables.model_dump_json()
            or bool(tables and rules != live_tables.rules),
            list(tables_changes(old_tables, new_tables, new_catalog.renames())),
        )
        self.parts = self.catalog, self.tables

    def send(self, origin: str = "", note: str = "") -> list[Published]:
        """Publishes the catalog and then the tables, so that no table drops an item that does not exist."""
        catalog = Published("catalog", self.catalog.version, changed=False)
        try:
            if self._catalog:
                answer = self._inventory.publish_catalog(
                    self._catalog.model_dump_json(),
                    replaces_version=self.catalog.version,
                    origin=origin,
                    note=note,
                    forget_retired=self._forget_retired,
                )
                catalog = Published("catalog", answer.version, answer.changed)
            return (
                [catalog, self._send_tables(self._tables, catalog, origin, note)]
                if self._tables
                else [catalog]
            )
        except HaversackError as error:
            is_race = isinstance(error, VersionConflict)
            cause = f"someone else has just published ({error.message})" if is_race else error.message
            if catalog.changed:
                raise CommandFailed(
                    f"published {catalog}, but publishing the tables failed: {cause}; run this again"
                ) from error
            if is_race:
                raise VersionConflict(f"{cause}; compare again with --dry-run") from None
            raise

    def _send_tables(self, tables: Tables, catalog: Published, origin: str, note: str) -> Published:
        answer = self._loot.publish_tables(
            tables.model_dump_json(),
            min_catalog_version=catalog.version,
            replaces_version=self.tables.version,
            origin=origin,
            note=note,
        )
        return Published("tables", answer.version, answer.changed)


def publish_pack(pack: Pack, inventory: Inventory, loot: Loot) -> list[Published]:
    """Publishes a pack even if it removes live content, as suits a stack that exists for that pack."""
    return Publication(inventory, loot, pack.catalog, pack.tables).send()
