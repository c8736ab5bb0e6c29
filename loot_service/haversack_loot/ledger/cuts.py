"""Where the roll log is cut: before the ledger began, and by the retention of one class of rolls.

When both classes have a retention, the longer is the whole ledger's, whose old rows go by the partition.
"""

from typing import NamedTuple

from haversack.v1 import loot_pb2 as pb
from haversack.v1.ledger_pb2 import GAP_CAUSE_NOT_KEPT, GAP_CAUSE_RETENTION, Gap
from haversack_kit.ledger import GAP, Head, Sql, publications
from haversack_kit.ledger.head import POSITIONS_IN_MS, gaps_of

SEARCHED_AT_ONCE = 20_000
_START = "start"


class RollClass(NamedTuple):
    name: str
    condition: str


_REFUSED = f"status = {pb.ROLL_STATUS_VOIDED}"
GRANTS = RollClass("grants", f"kind = {pb.ROLL_KIND_GRANT} AND NOT {_REFUSED}")
DROPS = RollClass("drops", f"(kind IN ({pb.ROLL_KIND_DROP}, {pb.ROLL_KIND_SPAWN}) OR {_REFUSED})")


def note_start(sql: Sql) -> None:
    """Remembers when the ledger first opened."""
    position = Head.read(sql).began_ms * POSITIONS_IN_MS
    sql.run("INSERT INTO @cuts VALUES (?, ?, 0) ON CONFLICT (name) DO NOTHING", _START, position)


def expire(sql: Sql, rolls: RollClass, before_ms: int) -> None:
    """Deletes some of a class's old rows. The last becomes a gap, which the feed's readers then meet."""
    ((marker, searched),) = sql.all("SELECT position, searched FROM @cuts WHERE name = ?", rolls.name) or [
        (0, 0)
    ]
    some = "SELECT position FROM @rows WHERE position > ? AND position <= ? ORDER BY position LIMIT ?"
    end = sql.value(
        f"SELECT max(position) FROM ({some}) AS old", searched, before_ms * POSITIONS_IN_MS, SEARCHED_AT_ONCE
    )
    if not end:
        return
    among = f"FROM @rows WHERE position > ? AND position <= ? AND {rolls.condition}"
    if last := sql.value(f"SELECT max(position) {among}", searched, end):
        sql.run(f"DELETE {among}", searched, last - 1)
        sql.run("DELETE FROM @rows WHERE position = ?", marker)
        sql.run(
            f"UPDATE @rows SET kind = {GAP}, body = ?, outbox = '', owner = NULL, roll_id = NULL,"
            " status = NULL, receiver = NULL, origin = NULL WHERE position = ?",
            _retention_gap(last).SerializeToString(),
            last,
        )
    sql.run(
        "INSERT INTO @cuts VALUES (?, ?, ?)"
        " ON CONFLICT (name) DO UPDATE SET position = excluded.position, searched = excluded.searched",
        rolls.name,
        last or marker,
        end,
    )


def gaps(sql: Sql, head: Head, kind: int, recent_ms: int) -> list[Gap]:
    """Returns the gaps of one kind of roll, or of any.

    The time before the ledger began is one, if the game was then older than the `recent_ms` for which Redis
    alone keeps a roll, or of unknown age.
    """
    cuts: dict[str, int] = dict(sql.all("SELECT name, position FROM @cuts"))
    classes = [GRANTS if kind == pb.ROLL_KIND_GRANT else DROPS] if kind else [GRANTS, DROPS]
    found = gaps_of(sql, head)
    if (cut := max(cuts.get(each.name, 0) for each in classes)) > head.floor:
        found.insert(0, _retention_gap(cut))
    began_ms = cuts.get(_START, head.began_ms * POSITIONS_IN_MS) // POSITIONS_IN_MS
    published_ms = publications.first_time_ms(sql)
    if published_ms is not None and (not published_ms or published_ms < began_ms - recent_ms):
        found.insert(0, Gap(until_ms=began_ms, cause=GAP_CAUSE_NOT_KEPT))
    return found


def _retention_gap(position: int) -> Gap:
    return Gap(until_ms=position // POSITIONS_IN_MS + 1, cause=GAP_CAUSE_RETENTION)
