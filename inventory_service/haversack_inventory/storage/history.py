"""Pages through an owner's history stream, which lua/state/history.lua writes."""

from collections.abc import Iterator
from typing import Annotated

import msgpack
from pydantic import Field, NonNegativeInt

from haversack.v1 import history_pb2
from haversack.v1.inventory_pb2 import ListHistoryRequest, ListHistoryResponse
from haversack_inventory.decode.records import container_spec, fill_item
from haversack_kit.link import RedisLink
from haversack_kit.paging import PageTokens

COMMITS_PER_READ = 20
READS_PER_PAGE = 50
PAGE_BYTES = 2 * 1024 * 1024

# A commit's heading may hold more: the life that it ends, or what a later release has added.
_ENTRY_FIELDS = frozenset(history_pb2.HistoryEntry.DESCRIPTOR.fields_by_name)

# A commit's id in the stream, and how many of its events are still to be listed (none given: all).
_TOKENS = PageTokens(
    "ListHistory", tuple[Annotated[str, Field(pattern=r"^[0-9]{1,18}-[0-9]{1,18}$")], NonNegativeInt | None]
)


async def list_history(
    link: RedisLink, key: str, request: ListHistoryRequest, page_size: int
) -> ListHistoryResponse:
    newest, events_left = _TOKENS.read(request.page_token) or ("+", None)
    page, size = ListHistoryResponse(), 0
    for _ in range(READS_PER_PAGE):
        # No commit is stored before it happens, so its id bounds the start of the range, though not the end.
        commits = await link.ask("XREVRANGE", key, newest, request.since_ms, "COUNT", COMMITS_PER_READ + 1)
        for stream_id, (_, packed) in commits[:COMMITS_PER_READ]:
            commit = stream_id.decode()
            for number, entry in _matching(
                request, commit, packed, events_left if commit == newest else None
            ):
                if len(page.entries) == page_size or size > PAGE_BYTES:
                    page.next_page_token = _TOKENS.write((commit, number + 1))
                    return page
                page.entries.append(entry)
                size += entry.ByteSize()
        if len(commits) <= COMMITS_PER_READ:
            return page
        newest, events_left = commits[-1][0].decode(), None
    page.next_page_token = _TOKENS.write((newest, None))
    return page


def _matching(
    request: ListHistoryRequest, commit: str, packed: bytes, events_left: int | None
) -> Iterator[tuple[int, history_pb2.HistoryEntry]]:
    unpacker = msgpack.Unpacker(max_buffer_size=len(packed))
    unpacker.feed(packed)
    heading, *events = unpacker
    heading = {name: value for name, value in heading.items() if name in _ENTRY_FIELDS}
    if heading["time_ms"] < request.since_ms or 0 < request.until_ms <= heading["time_ms"]:
        return
    for number, (kind, item_id, record, *rest) in reversed(list(enumerate(events[:events_left]))):
        related, operation, resized = (*rest, None, None, None)[:3]
        if request.item_id in ("", item_id, related) and request.definition in ("", record[0]):
            entry = history_pb2.HistoryEntry(
                id=f"{commit}-{number}",
                owner=request.owner,
                kind=history_pb2.HistoryKind.Value(f"HISTORY_KIND_{kind.upper()}"),
                related_item_id=related or "",
                resized_contents=container_spec(resized) if resized else None,
                **heading | ({"operation": operation} if operation else {}),
            )
            fill_item(entry.item, item_id, record)
            yield number, entry
