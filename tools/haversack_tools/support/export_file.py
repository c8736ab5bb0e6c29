"""The export file: JSON Lines with a heading, a checksum on each record, and a count at the end."""

import codecs
import json
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from haversack import limits
from haversack_kit.stored_format import FORMAT

LONGEST_LINE = 4 * limits.EXPORT_BYTES  # Escaping a character takes up to three times its bytes.

# The key of its data that identifies each kind of record.
_NAMED_BY = {"catalog": "version", "tables": "version", "player": "player", "owner": "owner"}


class BadExport(Exception):
    """An export file cannot be read. The message names the file, and the line if there is one."""


class Record(NamedTuple):
    kind: str
    data: dict[str, Any]
    line: int = 0

    @property
    def name(self) -> Any:
        return self.data[_NAMED_BY[self.kind]]


def write(path: Path, records: Iterable[Record]) -> None:
    """Writes the records to a file, which gets its name only once it is whole and on the disk."""
    heading = {"kind": "haversack-export", "format": FORMAT, "started": f"{datetime.now(UTC):%FT%TZ}"}
    handle, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".partial")
    try:
        with os.fdopen(handle, "w", encoding="ascii", newline="\n") as file:
            print(_compact(heading), file=file)
            count = 0
            for kind, data, _ in records:
                print(_compact({"kind": kind, "crc32": _checksum(data), "data": data}), file=file)
                count += 1
            print(_compact({"kind": "end", "records": count}), file=file, flush=True)
            os.fsync(handle)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def started_ms(path: Path) -> int:
    """Returns when an export began, by the clock of the machine that made it."""
    number, heading = next(_objects(path), (1, {}))
    try:
        return int(datetime.strptime(heading["started"], "%Y-%m-%dT%H:%M:%S%z").timestamp() * 1000)
    except (KeyError, TypeError, ValueError):
        raise BadExport(f"{path}:{number}: the time at which the export started is malformed") from None


def read(path: Path) -> Iterator[Record]:
    """Yields the records, checking each. Only a reading that reaches the end shows the file to be whole."""
    lines = _objects(path)
    number, heading = next(lines, (1, {}))
    if heading.get("kind") != "haversack-export":
        raise BadExport(f"{path}:{number}: this is not a file that `haversack export` wrote")
    if objection := _format_objection(heading):
        raise BadExport(f"{path}:{number}: {objection}")
    order = _Order()
    for number, line in lines:
        if line.get("kind") == "end":
            if line.get("records") != order.records:
                raise BadExport(
                    f"{path}:{number}: {line.get('records')} records were written, not {order.records}"
                )
            if extra := next(lines, None):
                raise BadExport(f"{path}:{extra[0]}: there is more after the end of the export")
            return
        if objection := _record_objection(line) or order.objection(Record(line["kind"], line["data"])):
            raise BadExport(f"{path}:{number}: {objection}")
        yield Record(line["kind"], line["data"], number)
    raise BadExport(f"{path}:{number}: the file has been cut short after this line")


def _objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    if path.exists() and not path.is_file():
        raise BadExport(f"{path} is not an ordinary file")
    with path.open("rb") as raw:
        start = raw.read(2)
    if start == b"\x1f\x8b":
        raise BadExport(f"{path} is compressed; unpack it with gunzip first")
    encoding = "utf-16" if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    # A replaced character fails its line's checksum, which says where the damage is.
    with path.open(encoding=encoding, errors="replace") as file:
        for number, text in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), start=1):
            if not text.strip():
                continue
            try:
                line = json.loads(text)
            except (ValueError, RecursionError) as error:
                fault = "is not JSON" if text.endswith("\n") else "has been cut short"
                cause = (
                    f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                )
                raise BadExport(f"{path}:{number}: the line {fault} ({cause})") from None
            if not isinstance(line, dict):
                raise BadExport(f"{path}:{number}: the line is not a JSON object")
            yield number, line


def _format_objection(fields: dict[str, Any]) -> str:
    stated = fields.get("format")
    if type(stated) is not int or stated < 1:
        return "the format number is missing or malformed"
    return f"it is in format {stated}, and this release reads up to {FORMAT}" if stated > FORMAT else ""


def _record_objection(line: dict[str, Any]) -> str:
    kind, data = line.get("kind"), line.get("data")
    if not isinstance(kind, str) or kind not in _NAMED_BY:
        return f"there is no kind of record {kind!r}"
    if not isinstance(data, dict) or line.get("crc32") != _checksum(data):
        return "the record does not match its checksum, so it was damaged, edited or reordered"
    if not isinstance(data.get(_NAMED_BY[kind]), int if _NAMED_BY[kind] == "version" else str):
        return f"the record has no {_NAMED_BY[kind]}"
    return _format_objection(data)


class _Order:
    """Checks that versions count up from 1, a player's parts follow each other, and nobody comes twice."""

    def __init__(self) -> None:
        self.records = 0
        self._versions: Counter[str] = Counter()
        self._seen: set[tuple[str, Any]] = set()
        self._previous: tuple[str, Any] | None = None

    def objection(self, record: Record) -> str:
        identity, previous = (record.kind, record.name), self._previous
        self.records, self._previous = self.records + 1, identity
        if record.data.get("continues"):
            return "" if identity == previous else f"the first part of {record.name!r} is missing"
        if identity in self._seen:
            return f"{record.kind} {record.name!r} is here twice"
        self._seen.add(identity)
        if _NAMED_BY[record.kind] == "version":
            self._versions[record.kind] += 1
            if record.name != self._versions[record.kind]:
                return f"{record.kind} version {self._versions[record.kind]} is missing"
        return ""


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _checksum(data: dict[str, Any]) -> str:
    """Returns a CRC of the values, however the file spells them. Key order counts, as in a template."""
    return f"{zlib.crc32(_compact(data).encode()):08x}"
