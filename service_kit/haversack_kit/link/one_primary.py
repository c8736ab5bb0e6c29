"""The topology in which one primary holds every key, at a fixed address or under Sentinel."""

import asyncio
from typing import Any

from haversack.errors import Unavailable
from haversack_kit.link.clock import RedisClock
from haversack_kit.link.inspection import IS_A_CLUSTER
from haversack_kit.link.pipe import Pipe, Request
from haversack_kit.link.sentinel import SentinelPrimary
from haversack_kit.link.wire import Argument, Dialler, ErrorReply, Server
from haversack_kit.settings import ServiceSettings


class OnePrimary:
    changes = 0
    failure = ""
    orphaned_slots: frozenset[int] = frozenset()

    def __init__(self, settings: ServiceSettings) -> None:
        self.clock = RedisClock()
        self._sentinels = SentinelPrimary(settings) if settings.redis_sentinels else None
        self._pipe = Pipe(self._sentinels or Server(Dialler(settings)), self, settings)
        self._barrier_key = f"{settings.namespace}:barrier"

    def send(self, key: Argument, request: Request) -> asyncio.Future[Any]:
        return self._pipe.send(request)

    def pipes(self) -> list[Pipe]:
        return [self._pipe]

    def pipe_for(self, slot: int) -> Pipe:
        return self._pipe

    async def refresh(self) -> None:
        if self._sentinels:
            await self._sentinels.ask_sentinels()

    def barrier_key(self, pipe: Pipe) -> str:
        return self._barrier_key

    def forget_barrier_key(self, pipe: Pipe) -> None:
        pass

    def redirect(self, request: Request, error: ErrorReply) -> None:
        request.answer(Unavailable(IS_A_CLUSTER))

    def close(self) -> None:
        self._pipe.close()
        if self._sentinels:
            self._sentinels.close()
