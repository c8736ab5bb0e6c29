"""A mixed game as a load, and the check of each answer."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from itertools import cycle

from benchmarks.kills import Hunter
from benchmarks.load import WrongAnswer, together
from benchmarks.moves import Bag, Mover
from benchmarks.stack import Stack
from haversack import calls, ops
from haversack.v1 import inventory_pb2 as pb
from haversack.v1 import loot_pb2
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import Snapshot

MOVES, OF_EACH_OTHER_KIND, KILLS, PULLS = 32, 8, 8, 2
"""In one tick."""
_GIVE = ops.exchange(give=ops.of("gold", 3), authority="agreed")
_BUY, _CRAFT = ops.buy(ops.of("potion", 2)), ops.craft("smelt")


class MixedGame:
    def __init__(self, stack: Stack, heroes: Sequence[Snapshot], zones: Sequence[str], shop: str) -> None:
        bags, names = list(map(Bag, heroes)), [hero.owner for hero in heroes]
        for bag in bags:
            bag.revision_asked = 2**53  # Moves are not all that changes a hero.
        self._mover = Mover(stack, bags)
        self._hunter = Hunter(partial(stack.method, "loot"), names, zones, "elite")
        self._heroes = cycle(names)
        self._shop = shop
        self._helmets = {
            hero.owner: deque(ops.equip(item.id) for item in hero.items if item.definition == "helmet")
            for hero in heroes
        }
        self._equipping: set[str] = set()
        """Heroes with an equip on its way. Ticks overtake each other, so a second might change nothing."""
        self._batch_apply = stack.method("inventory", "BatchApply")
        self._grant = stack.method("loot", "Grant")

    async def tick(self) -> int:
        """One batch of moves, equips, trades, purchases and crafts; and beside it, kills and paid pulls."""
        pulls = [self._pull() for _ in range(PULLS)]
        return sum(await together([self._act(), self._hunter.kill_and_loot(KILLS), *pulls]))

    async def _act(self) -> int:
        request, moves = pb.BatchApplyRequest(), [self._mover.next_move() for _ in range(MOVES)]

        def add(hero: str, operation: Operation, counterparty: str = "") -> None:
            request.transactions.add(
                owner=hero,
                request_id=calls.new_request_id(),
                counterparty=counterparty,
                operations=[operation],
            )

        for move in moves:
            move.write_to(request.transactions.add())
        wearers = []
        for _ in range(OF_EACH_OTHER_KIND):
            if (wearer := next(self._heroes)) not in self._equipping:
                self._equipping.add(wearer)
                wearers.append(wearer)
                self._helmets[wearer].rotate()
                add(wearer, self._helmets[wearer][0])
            add(next(self._heroes), _GIVE, next(self._heroes))
            add(next(self._heroes), _BUY, self._shop)
            add(next(self._heroes), _CRAFT)
        results = pb.BatchApplyResponse.FromString(
            await self._batch_apply(request.SerializeToString())
        ).results
        self._equipping.difference_update(wearers)
        for sent, result in zip(request.transactions, results, strict=True):
            if result.outcome.replayed or result.outcome.delta.request_id != sent.request_id:
                raise WrongAnswer(f"{sent} gave: {result}")
        for move, result in zip(moves, results, strict=False):
            move.check(result.outcome)
        return len(results)

    async def _pull(self) -> int:
        request = loot_pb2.GrantRequest(
            owner=next(self._heroes), request_id=calls.new_request_id(), cost=[ops.of("gem", 10)]
        )
        request.origin.table = "coffer"
        response = loot_pb2.GrantResponse.FromString(await self._grant(request.SerializeToString()))
        if response.replayed or not response.outcome.results[-1].landed:
            raise WrongAnswer(f"a pull gave: {response}")
        return 1
