"""A TCP relay between one process and PostgreSQL, which the harness can cut."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Self

CHUNK_BYTES = 1 << 18
# How PostgreSQL says that it has taken rows, and that it has committed.
COPIED, COMMITTED = b"COPY ", b"COMMIT\0"


class Wire:
    """While it is cut, neither end hears anything, not even that the other has hung up."""

    def __init__(self, target_port: Callable[[], int]) -> None:
        self.is_cut = False
        self._cuts_at_commit = False
        self._target_port = target_port
        self._relays: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.port: int = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        self.mend()
        await asyncio.gather(*self._relays, return_exceptions=True)

    def cut(self) -> None:
        self.is_cut = True

    def cut_at_commit(self) -> None:
        """Cuts it when new rows are next committed, before the writer is told."""
        self._cuts_at_commit = True

    def mend(self) -> None:
        """Ends the connections so far, with what they had under way. New ones get through."""
        self.is_cut = self._cuts_at_commit = False
        for relay in self._relays:
            relay.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(self._relay(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda _: writer.close())

    async def _relay(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        await self._hang_if_cut()
        with suppress(OSError):
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target_port())
            try:
                await asyncio.gather(
                    self._carry(from_client, to_server, is_reply=False),
                    self._carry(from_server, to_client, is_reply=True),
                )
            finally:
                to_server.close()

    async def _carry(
        self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, *, is_reply: bool
    ) -> None:
        has_copied = False
        with suppress(OSError):
            while chunk := await source.read(CHUNK_BYTES):
                if is_reply and self._cuts_at_commit:
                    has_copied |= COPIED in chunk
                    self.is_cut |= has_copied and COMMITTED in chunk
                await self._hang_if_cut()
                sink.write(chunk)
                await sink.drain()
        await self._hang_if_cut()
        sink.close()

    async def _hang_if_cut(self) -> None:
        if self.is_cut:
            await asyncio.Future()  # `mend` cancels it.
