"""Finding an owner, and creating one."""

import asyncio
from contextlib import aclosing, suppress

from haversack import AsyncInventory, Inventory
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id, IdOrNone

OWNERS_SHOWN = 30
# A listing scans all of Redis, however few ids match.
SEARCH_SECONDS = 3


class Search(Form):
    prefix: IdOrNone = ""


class NewOwner(Form):
    owner: Id
    template: Id


async def search(visitor: Visitor, form: Search) -> Json:
    found: list[str] = []
    complete = False
    async with visitor.connect(AsyncInventory) as inventory:
        inventory.retry = False  # A service that is away should be reported, not taken for a slow search.
        with suppress(TimeoutError):
            async with (
                asyncio.timeout(SEARCH_SECONDS),
                aclosing(inventory.list_owners(form.prefix)) as listing,
            ):
                async for owner in listing:
                    if len(found) == OWNERS_SHOWN:
                        break
                    found.append(owner)
                else:
                    complete = True
    return {"owners": sorted(found), "complete": complete}


def create(visitor: Visitor, form: NewOwner) -> Json:
    with visitor.connect(Inventory) as inventory:
        return {"owner": inventory.create(form.owner, form.template).owner}
