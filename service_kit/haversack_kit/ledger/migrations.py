"""Applies numbered SQL files that the database has not had: the kit's, and then the service's."""

import secrets
from pathlib import Path
from string import Template

from haversack.errors import LedgerMismatch
from haversack_kit.ledger.sql import Sql

_KIT_FOLDER = Path(__file__).parent / "schema"


def migrate(sql: Sql, service_folder: Path) -> None:
    folders = {"kit": _KIT_FOLDER, "service": service_folder}
    files = {f"{part}/{path.stem}": path for part in folders for path in sorted(folders[part].glob("*.sql"))}
    if _applied(sql) == files.keys():
        return
    with sql.transaction(writes=True):
        sql.lock_schema()
        applied = _applied(sql)
        if unknown := sorted(applied - files.keys()):
            raise LedgerMismatch(
                f"a later release has changed the ledger's database (migration {unknown[0]})"
            )
        for name, path in files.items():
            if name not in applied:
                for statement in filter(
                    str.strip, Template(path.read_text("utf-8")).substitute(sql.words).split(";\n")
                ):
                    sql.run(statement)
                sql.run("INSERT INTO @migrations VALUES (?)", name)
        if not applied:
            sql.run("INSERT INTO @head (id) VALUES (?)", secrets.token_hex(8))


def _applied(sql: Sql) -> set[str]:
    return (
        {name for (name,) in sql.all("SELECT name FROM @migrations")}
        if sql.has_table("@migrations")
        else set()
    )
