"""Sends content to the running services."""

from typing import NamedTuple

from haversack import Inventory, Loot
from haversack.errors import HaversackError, VersionConflict
from haversack_tools.pack import Pack
from haversack_tools.terminal import CommandFailed


class Published(NamedTuple):
    part: str
    version: int
    changed: bool

    def __str__(self) -> str:
        return f"{self.part} version {self.version} ({'new' if self.changed else 'unchanged'})"


def publish_pack(
    pack: Pack,
    inventory: Inventory,
    loot: Loot,
    *,
    replaces_catalog: int | None = None,
    replaces_tables: int | None = None,
) -> list[Published]:
    """The catalog goes first, so that no table ever drops an item that does not exist yet."""
    # Asking first keeps a loot service that is away, or ahead of us, from leaving half a pack published.
    latest_tables = loot.get_tables().version
    if replaces_tables not in (None, latest_tables):
        raise VersionConflict(f"the latest version of the tables is {latest_tables}, not {replaces_tables}")
    answer = inventory.publish_catalog(pack.catalog.model_dump_json(), replaces_version=replaces_catalog)
    catalog = Published("catalog", answer.version, answer.changed)
    return [catalog, _publish_tables(pack.tables.model_dump_json(), catalog, loot, replaces_tables)]


def publish_again(
    inventory: Inventory, loot: Loot, *, catalog_version: int | None, tables_version: int | None
) -> list[Published]:
    """Makes earlier content the latest, under new numbers. Both parts are read before either is sent."""
    tables = loot.get_tables(tables_version).tables_json if tables_version else None
    old = inventory.get_catalog(catalog_version or 0)
    catalog = Published("catalog", old.version, changed=False)
    if catalog_version:
        sections = {name: section for name, section in vars(old).items() if name != "version"}
        answer = inventory.publish_catalog(sections)
        catalog = Published("catalog", answer.version, answer.changed)
    return [catalog] if tables is None else [catalog, _publish_tables(tables, catalog, loot, None)]


def _publish_tables(tables: str, catalog: Published, loot: Loot, replaces: int | None) -> Published:
    try:
        answer = loot.publish_tables(tables, min_catalog_version=catalog.version, replaces_version=replaces)
    except HaversackError as error:
        if not catalog.changed:
            raise
        raise CommandFailed(
            f"published {catalog}, but publishing the tables failed: {error.message}; run this again"
        ) from error
    return Published("tables", answer.version, answer.changed)
