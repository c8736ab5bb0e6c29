"""Records each content version in the ledger. Redis keeps every version, so they need no outbox."""

from typing import Any

from haversack.v1.ledger_pb2 import Publication
from haversack_kit.content.versions import Versions
from haversack_kit.ledger.page import PUBLICATION, Page
from haversack_kit.ledger.sql import Sql
from haversack_kit.ledger.writer import Writer


def latest(sql: Sql) -> int:
    return int(sql.value("SELECT max(version) FROM @publications") or 0)


def first_time_ms(sql: Sql) -> int | None:
    """Returns when version 1 was published, or None if the ledger lacks it. Format 1 has no time: 0."""
    body = sql.value("SELECT body FROM @publications WHERE version = 1")
    return None if body is None else Publication.FromString(body).time_ms


def _recorded(sql: Sql) -> dict[int, Publication]:
    rows = sql.all("SELECT version, body FROM @publications ORDER BY version")
    return {version: Publication.FromString(body) for version, body in rows}


async def record(writer: Writer, versions: Versions[Any]) -> None:
    """Adds the versions that the ledger lacks, after undoing any that Redis has lost."""
    recorded, new = await writer.session.read(_recorded), []
    kept = (await versions.refresh()).number
    while kept and (publication := await versions.publication(kept)) != recorded.get(kept):
        new.append(publication)
        kept -= 1
    lost = [each for version, each in recorded.items() if version > kept]

    def fill(page: Page) -> None:
        page.sql.run("DELETE FROM @publications WHERE version > ?", kept)
        for each in reversed(lost):
            each.undone = True
            page.add_notice(PUBLICATION, each.SerializeToString())
        for each in reversed(new):
            page.sql.run("INSERT INTO @publications VALUES (?, ?)", each.version, each.SerializeToString())
            page.add_notice(PUBLICATION, each.SerializeToString())

    if new or lost:
        await writer.add_page(fill)
