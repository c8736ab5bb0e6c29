"""Reads a content pack. The services' models decide what is valid; this package knows files and places."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from haversack import limits
from haversack_inventory.catalog.schema import Catalog
from haversack_loot.tables.schema import Tables
from haversack_tools.pack.economy import loop_problems
from haversack_tools.pack.files import read_pack
from haversack_tools.pack.findings import Finding, PackError, Place, Report, Unreadable
from haversack_tools.pack.validation import validate, warn_of

__all__ = ["SAMPLE", "STARTER", "Finding", "Pack", "PackError", "load_pack"]

SAMPLE = Path(__file__).parent.parent / "sample"
STARTER = SAMPLE.with_name("starter")


@dataclass(frozen=True)
class Pack:
    catalog: Catalog
    tables: Tables
    warnings: tuple[Finding, ...] = ()

    def normalised(self) -> dict[str, Any]:
        """Every section as plain data, with defaults filled in. It is a valid pack itself."""
        return self.catalog.model_dump(mode="json") | self.tables.model_dump(mode="json")


def load_pack(path: Path, *, to_publish: bool = True) -> Pack:
    """Reads a folder, or one file. Raises `PackError` with everything that is wrong.

    Only a pack that is to be published is held to the limit on size and searched for loops: both are slow.
    """
    report = Report()
    try:
        root = read_pack(path, report)
        catalog, tables = validate(root, report)
    except Unreadable as unreadable:
        raise PackError([Finding(unreadable.place, "error", str(unreadable))]) from None
    if to_publish:
        _check_size("the catalog", catalog, path, report)
        _check_size("the loot tables", tables, path, report)
        if not report.failed:
            warn_of(loop_problems(catalog), root, report)
    report.drop_accepted()
    if report.failed:
        raise PackError(report.findings)
    return Pack(catalog, tables, tuple(report.findings))


def _check_size(name: str, part: Catalog | Tables, path: Path, report: Report) -> None:
    if (size := len(part.model_dump_json().encode())) > limits.CONTENT_BYTES:
        message = f"{name} would take {size:,} bytes; the limit is {limits.CONTENT_BYTES:,}"
        report.error(Place(str(path)), message)
