"""Gives the same items to many owners, once each. After any failure, run it again under the same key."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from haversack import Inventory, errors
from haversack.v1.operations_pb2 import Operation
from haversack_tools.support.work import in_parallel


class Delivery(NamedTuple):
    owner: str
    result: Literal["given", "had_it", "refused"]
    message: str = ""


def compensate(
    inventory: Inventory,
    owners: Iterable[str],
    gift: Operation,
    *,
    once_key: str,
    note: str = "",
    dry_run: bool = False,
) -> Iterator[Delivery]:
    """Gives the gift to each owner, and yields whether it was given, had been already, or was refused.

    It raises if the gift itself is at fault, such as an unknown item, or if the service does not answer.
    An owner stores the once key for life, in the commit of the gift, so a rerun needs no record of progress.
    """
    if not once_key:
        raise errors.InvalidRequest("a compensation needs a once key, such as the name of the incident")

    def give(owner: str) -> Delivery:
        try:
            inventory.apply(owner, gift, once_key=once_key, note=note, server_act=True, dry_run=dry_run)
        except errors.AlreadyApplied:
            return Delivery(owner, "had_it")
        except (errors.BadRequest, errors.ContentNotFound):
            raise
        except errors.Refused as refusal:
            return Delivery(owner, "refused", refusal.message)
        return Delivery(owner, "given")

    return in_parallel(give, owners)
