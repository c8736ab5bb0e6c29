"""What a designer should know before one pack follows another."""

from haversack_inventory.catalog.schema import Catalog
from haversack_tools.pack import Pack
from haversack_tools.pack.content_changes import catalog_changes, tables_changes
from haversack_tools.pack.economy import loops_in
from haversack_tools.pack.effects import Effect, effects_of


class Review:
    """All that differs between two packs, but for the odds."""

    def __init__(self, before: Pack, after: Pack) -> None:
        old = before.catalog.succeeding(Catalog())
        new = after.catalog.succeeding(old)
        self.changes = [
            *catalog_changes(old, new),
            *tables_changes(before.tables, after.tables, new.renames()),
        ]
        self.effects = list(effects_of(old, new))
        self.effects += [
            Effect(change.kind, name, "every player's count starts again")
            for change in self.changes
            if change.verb == "removes" and change.kind.endswith("counter")
            for name in change.names
        ]
        trades_alike = (old.recipes, old.vendors, old.items) == (new.recipes, new.vendors, new.items)
        known = set() if trades_alike else set(map(str, loops_in(old)))
        self.loops = [] if trades_alike else [text for text in map(str, loops_in(new)) if text not in known]
