"""The topology of Redis Cluster: which primary holds each slot, and what to do when one has moved."""

import asyncio
import logging
import random
from typing import Any

from haversack.errors import Unavailable
from haversack_kit.link.clock import RedisClock
from haversack_kit.link.cluster_view import View, read_view
from haversack_kit.link.node_client import NodeClient
from haversack_kit.link.orphaned_slots import OrphanedSlots
from haversack_kit.link.pipe import Pipe, Request
from haversack_kit.link.slots import SLOTS, slot_of
from haversack_kit.link.wire import CONNECTION_FAILURES, Argument, Dialler, ErrorReply, Replicas, Server
from haversack_kit.settings import Address, ServiceSettings

log = logging.getLogger(__name__)

NODES_ASKED = 3
SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.002, 0.1
# Enough to meet any one slot, all but once in e^16 times.
BARRIER_KEYS_TRIED = 16 * SLOTS


class Cluster:
    def __init__(self, settings: ServiceSettings) -> None:
        self.changes = 0
        """Rises whenever a slot is found to have another primary."""
        self.clock = RedisClock()
        self._settings = settings
        self._dialler = Dialler(settings)
        self._pipes: dict[Address, Pipe] = {}
        self._primaries: list[Pipe] = []
        self._holders: list[Pipe | None] = [None] * SLOTS
        self._view = View(-1, [], set(), set())
        self._orphaned = OrphanedSlots()
        self._warned_of: frozenset[int] = frozenset()
        self._epoch_heard_at = 0.0
        self._is_corrected = False
        """Whether a redirection has overruled the view."""
        self._nodes: dict[Address, NodeClient] = {}
        self._barrier_keys: dict[Pipe, str] = {}
        self._refreshing: asyncio.Task[None] | None = None
        self._last_failure = ""
        self._keep_nodes(self._view)

    @property
    def orphaned_slots(self) -> frozenset[int]:
        """The slots that are not served, because no primary has all of their keys or knows who has."""
        return self._orphaned.slots

    @property
    def failure(self) -> str:
        """Why no primary is known."""
        silence = f"Redis is not answering as a cluster ({self._last_failure})"
        return silence if self._last_failure else "no node of the Redis cluster holds a slot"

    def send(self, key: Argument, request: Request) -> asyncio.Future[Any]:
        request.slot = slot_of(key)
        if pipe := self._holders[request.slot]:
            return pipe.send(request)
        self._start_refresh().add_done_callback(lambda _: self._send_again(request))
        return request.reply

    def _send_again(self, request: Request) -> None:
        try:
            self.pipe_for(request.slot).send(request)
        except Unavailable as error:
            request.answer(error)

    def pipes(self) -> list[Pipe]:
        return self._primaries

    def pipe_for(self, slot: int) -> Pipe:
        if pipe := self._holders[slot]:
            return pipe
        if slot in self.orphaned_slots:
            raise Unavailable(f"Redis was moving slot {slot} when its primary failed; finish that move")
        raise Unavailable(self.failure if self._last_failure else f"no Redis holds slot {slot}")

    def redirect(self, request: Request, error: ErrorReply) -> None:
        """Sends a redirected request again: at once for ASK, and otherwise after a pause.

        While a slot moves, a script whose keys are not all in one place has to wait.
        """
        loop = asyncio.get_running_loop()
        request.first_redirected_at = request.first_redirected_at or loop.time()
        waited = loop.time() - request.first_redirected_at
        was_asking, request.asking = request.asking, False
        if waited > self._settings.redis_timeout_seconds:
            request.answer(Unavailable(f"Redis is moving slot {request.slot}"))
            return
        if error.code == "MOVED":
            self._follow(request.slot, _target_of(error))
        if error.code == "ASK" and not was_asking:
            request.asking = True
            self._pipe_to(_target_of(error)).send(request)
        else:
            pause = min(max(waited / 2, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
            loop.call_later(pause, self._send_again, request)

    def _follow(self, slot: int, address: Address) -> None:
        pipe = self._pipes.get(address)
        if pipe in self._primaries and slot not in self.orphaned_slots:
            self._holders[slot] = pipe
            self._is_corrected = True
            self.changes += 1
        else:  # A new primary may have inherited an orphaned slot, so it is not used before it is checked.
            self._start_refresh()

    def barrier_key(self, pipe: Pipe) -> str:
        key = self._barrier_keys.get(pipe)
        if key and self._holders[slot_of(key)] is pipe:
            return key
        prefix, first = f"{self._settings.namespace}:barrier:", random.randrange(SLOTS)
        numbers = range(first, first + BARRIER_KEYS_TRIED) if pipe in self._holders else ()
        keys = (f"{prefix}{number}" for number in numbers)
        self._barrier_keys[pipe] = next((key for key in keys if self._holders[slot_of(key)] is pipe), prefix)
        return self._barrier_keys[pipe]

    def forget_barrier_key(self, pipe: Pipe) -> None:
        self._barrier_keys.pop(pipe, None)

    async def refresh(self) -> None:
        await asyncio.shield(self._start_refresh())

    def _start_refresh(self) -> asyncio.Task[None]:
        if not self._refreshing or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._ask_around())
        return self._refreshing

    async def _ask_around(self) -> None:
        """Asks a few nodes for the cluster's layout, and adopts the one with the highest epoch.

        A node that is cut off goes on naming the old primaries.
        """
        asked = random.sample(list(self._nodes.values()), min(NODES_ASKED, len(self._nodes)))
        failure_before = self._last_failure
        answers = [answer for answer in await asyncio.gather(*map(self._ask, asked)) if answer]
        if not answers:
            if not failure_before:
                log.warning("redis is unreachable", extra={"cause": self._last_failure})
            return
        self._last_failure = ""
        latest = max((view for view, _ in answers), key=lambda view: view.epoch)
        now = asyncio.get_running_loop().time()
        if latest.epoch < self._view.epoch:
            # Epochs start again in a rebuilt cluster. Only the lasting silence of the old one shows that.
            if now < self._epoch_heard_at + self._settings.redis_timeout_seconds:
                return
            log.warning("redis cluster has an earlier epoch than before; following it")
        self._epoch_heard_at = now
        accounts = [replicas for view, replicas in answers if view.epoch == latest.epoch]
        for address in latest.primaries:
            self._pipe_to(address).server.adopt_replicas(each.get(address, {}) for each in accounts)
        if latest != self._view or self._is_corrected or not self._orphaned.is_all_clear:
            await self._check_and_adopt(latest)

    async def _check_and_adopt(self, view: View) -> None:
        self._keep_nodes(view)
        before = self.orphaned_slots
        await self._orphaned.find([self._nodes[address] for address in view.primaries])
        lasting = self.orphaned_slots & before
        for slot in lasting - self._warned_of:
            log.warning("a slot lost its primary in mid-move; finish that move", extra={"slot": slot})
        self._warned_of = lasting
        if view != self._view or self._is_corrected or self.orphaned_slots != before:
            self._adopt(view)

    async def _ask(self, node: NodeClient) -> tuple[View, dict[Address, Replicas]] | None:
        try:
            replies = await node.ask(*(("CLUSTER", what) for what in ("INFO", "SLOTS", "NODES")))
        except CONNECTION_FAILURES as failure:
            self._last_failure = f"{type(failure).__name__}: {failure}"
            return None
        return read_view(node.address[0], *replies)

    def _adopt(self, view: View) -> None:
        self._view, self._is_corrected = view, False
        self._holders = [None] * SLOTS
        for first, last, address in view.spans:
            self._holders[first : last + 1] = [self._pipe_to(address)] * (last + 1 - first)
        for slot in self.orphaned_slots:
            self._holders[slot] = None
        self._primaries = list(dict.fromkeys(self._pipes[address] for _, _, address in view.spans))
        self.changes += 1

    def _keep_nodes(self, view: View) -> None:
        """Keeps a client for each node of the view, and of the settings in case all the others move."""
        wanted = view.nodes | set(self._settings.redis_cluster_nodes)
        for address in self._nodes.keys() - wanted:
            self._nodes.pop(address).close()
        for address in wanted - self._nodes.keys():
            self._nodes[address] = NodeClient(self._dialler, address)

    def _pipe_to(self, address: Address) -> Pipe:
        if address not in self._pipes:
            self._pipes[address] = Pipe(Server(self._dialler, address), self, self._settings)
        return self._pipes[address]

    def close(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
        for pipe in self._pipes.values():
            pipe.close()
        for node in self._nodes.values():
            node.close()


def _target_of(redirection: ErrorReply) -> Address:
    """The address in a MOVED or ASK reply. An empty host means the host that replied."""
    host, _, port = str(redirection).split()[2].rpartition(":")
    return host or redirection.origin.server.address[0], int(port)
