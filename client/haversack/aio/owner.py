"""A handle on one owner, with a method for each operation."""

from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Unpack

from haversack import ops
from haversack.transactions import TransactionOptions, transaction
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack.v1.operations_pb2 import Operation

Arguments = ParamSpec("Arguments")


def _method(
    build: Callable[Arguments, Operation],
) -> Callable[Concatenate["AsyncOwner", Arguments], Coroutine[Any, Any, Outcome]]:
    async def run(owner: "AsyncOwner", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        return await owner.apply(build(*args, **kwargs))

    run.__name__, run.__doc__ = build.__name__, build.__doc__
    return run


class AsyncOwner:
    """What `inventory.owner(id)` returns.

    It has a method for each operation in `haversack.ops`, which takes the same arguments and runs it as a
    transaction.
    """

    def __init__(
        self,
        submit: Callable[[Transaction], Coroutine[Any, Any, Outcome]],
        owner: str,
        options: TransactionOptions,
    ) -> None:
        self.id = owner
        self._submit = submit
        self._options = options

    def using(self, **options: Unpack[TransactionOptions]) -> "AsyncOwner":
        """The same owner with more options: `ada.using(counterparty="smith").sell(sword)`."""
        return AsyncOwner(self._submit, self.id, self._options | options)

    async def apply(self, *operations: Operation) -> Outcome:
        """Runs several operations as one transaction."""
        return await self._submit(transaction(self.id, *operations, **self._options))

    async def claim(self) -> int:
        """Takes the owner over. From now on this handle carries the claim, and earlier ones are refused."""
        outcome = await self.using(claim=0).apply(ops.claim())
        self._options = self._options | {"claim": outcome.results[0].claim}
        return outcome.results[0].claim

    add = _method(ops.add)
    add_items = _method(ops.add_items)
    remove = _method(ops.remove)
    place = _method(ops.place)
    swap = _method(ops.swap)
    displace = _method(ops.displace)
    merge = _method(ops.merge)
    split = _method(ops.split)
    transfer = _method(ops.transfer)
    sort = _method(ops.sort)
    update = _method(ops.update)
    increment = _method(ops.increment)
    equip = _method(ops.equip)
    unequip = _method(ops.unequip)
    select = _method(ops.select)
    cycle = _method(ops.cycle)
    exchange = _method(ops.exchange)
    buy = _method(ops.buy)
    sell = _method(ops.sell)
    event = _method(ops.event)
    craft = _method(ops.craft)
    mark_seen = _method(ops.mark_seen)
    expect = _method(ops.expect)
    expect_no = _method(ops.expect_no)
    expect_headroom = _method(ops.expect_headroom)
    add_container = _method(ops.add_container)
    remove_container = _method(ops.remove_container)
    resize = _method(ops.resize)
    set_access = _method(ops.set_access)
    set_lifetime = _method(ops.set_lifetime)
    freeze = _method(ops.freeze)
    unfreeze = _method(ops.unfreeze)
