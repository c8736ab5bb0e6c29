"""Finding an owner or an item, an owner's standing, and creating one."""

from contextlib import suppress
from itertools import islice

from haversack import Inventory, Loot, errors
from haversack_loot.tables.counters import is_time
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id, IdOrNone
from haversack_tools.console.published import ruleset_of
from haversack_tools.text.rolls import meaning_of

OWNERS_SHOWN = 30
SHORTEST_ITEM_ID = 16


class Search(Form):
    text: IdOrNone = ""


class OneOwner(Form):
    owner: Id


class NewOwner(OneOwner):
    template: Id


def search(visitor: Visitor, form: Search) -> Json:
    with visitor.connect(Inventory) as inventory:
        inventory.retry = False  # A service that is away should be reported, not taken for a slow search.
        try:
            found = inventory.find_owners(form.text, limit=OWNERS_SHOWN)
        except (errors.NoLedger, errors.LedgerMismatch, errors.Unavailable):
            owners = list(islice(inventory.list_owners(form.text), OWNERS_SHOWN + 1))
            listed = [{"id": owner, "has_ended": False} for owner in sorted(owners)[:OWNERS_SHOWN]]
            return {"owners": listed, "complete": len(owners) <= OWNERS_SHOWN, "is_by_prefix": True}
        listed = [{"id": each.owner, "has_ended": each.has_ended} for each in found.owners]
        may_be_item = not listed and len(form.text) >= SHORTEST_ITEM_ID and form.text.isalnum()
        first_owner = inventory.find_item(form.text).first_owner if may_be_item else ""
    return {"owners": listed, "complete": not found.has_more, "first_owner_of_item": first_owner}


def standing(visitor: Visitor, form: OneOwner) -> Json:
    with visitor.connect(Inventory) as inventory:
        with suppress(errors.OwnerNotFound):
            now = inventory.get(form.owner)
            return {
                "template": now.info.template,
                "stacks": len(now.items),
                "containers": list(now.info.containers),
                "expires_at_ms": now.info.expires_at_ms,
                "frozen": now.info.frozen.reason,
            }
        return {"ended_at_ms": inventory.get_life(form.owner).life.ended_at_ms}


def counters(visitor: Visitor, form: OneOwner) -> Json:
    """Lists the player's counters, and the tables' pity counters that are at 0."""
    with visitor.connect(Loot) as loot:
        loot.retry = False
        held, content = loot.get_pity(form.owner), ruleset_of(loot.get_tables()).content
    known = {rule.counter for _, rule in content.pity_rules()}
    return {
        "counters": [
            {"name": name, "count": count, "meaning": meaning_of(name, held)}
            for name, count in sorted(held.items())
            if not is_time(name)
        ],
        "others": sorted(known - held.keys()),
    }


def create(visitor: Visitor, form: NewOwner) -> Json:
    with visitor.connect(Inventory) as inventory:
        return {"owner": inventory.create(form.owner, form.template).owner}
