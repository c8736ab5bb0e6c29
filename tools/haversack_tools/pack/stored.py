"""Reads published content back as a pack, and writes a pack out as files."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from haversack import Inventory, Loot
from haversack_inventory.catalog.schema import Catalog
from haversack_loot.tables.schema import Tables
from haversack_tools.pack import Pack
from haversack_tools.pack.files import SCHEMA_ENDING
from haversack_tools.pack.readers.yaml_file import plain_value


class Stored(NamedTuple):
    pack: Pack
    catalog_version: int
    tables_version: int

    def __str__(self) -> str:
        return f"catalog version {self.catalog_version} and tables version {self.tables_version}"


def read_stored(inventory: Inventory, loot: Loot, catalog_version: int, tables_version: int) -> Stored:
    """A version of 0 is the live one."""
    tables, catalog = loot.get_tables(tables_version), inventory.get_catalog(catalog_version)
    pack = Pack(Catalog.model_validate(catalog.sections()), Tables.model_validate_json(tables.tables_json))
    return Stored(pack, catalog.version, tables.version)


def write_pack(pack: Pack, folder: Path) -> None:
    """Writes a YAML file for each section, without the defaults, and without what publishing has added."""
    sections: dict[str, Any] = {}
    for part in (pack.catalog, pack.tables):
        sections |= part.model_dump(mode="json", exclude_defaults=True)
    sections["items"] = {
        name: {key: value for key, value in item.items() if (key, value) != ("name", name)}
        for name, item in sections.get("items", {}).items()
        if not item.get("retired")
    }
    for name, section in sections.items():
        text = yaml.dump(
            {name: section},
            Dumper=_Dumper,
            sort_keys=False,
            default_flow_style=None,
            allow_unicode=True,
            width=math.inf,
        )
        (folder / f"{name}.yaml").write_text(
            f"# yaml-language-server: $schema={SCHEMA_ENDING}\n{text}", "utf-8"
        )


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """PyYAML quotes by the rules of YAML 1.1, under which 1e3 is text without quotes."""
        is_plain = plain_value(text) == text and text.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if is_plain else '"')


_Dumper.add_representer(str, _Dumper.represent_text)
