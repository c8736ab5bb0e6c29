"""An owner as the tests handle it: items have letters, and a grid is a picture."""

import secrets

import pytest

from haversack import InventoryView, Owner, ops


class Holder(Owner):
    """`holder["a"]` is the item that `fill` or `give` made under that name, as it is now."""

    def __init__(self, inventory, template, *, owner=None, **create_options):
        super().__init__(inventory.submit, owner or f"{template}-{secrets.token_hex(4)}", {})
        self.inventory = inventory
        self.ids = {}
        inventory.create(self.id, template, **create_options)

    @property
    def view(self):
        return InventoryView.from_snapshot(self.inventory.get(self.id))

    def __getitem__(self, name):
        return self.view.items_by_id[self.ids[name]]

    def facing(self, other):
        return self.using(counterparty=other.id)

    def give(self, definition, count=1, *, name=None, **options):
        """Adds items, and returns the last stack that they landed in."""
        item_id = self.add(definition, count, **options).results[0].landed[-1].item_id
        self.ids[name or definition] = item_id
        return self[name or definition]

    def fill(self, *rows, container="bag", **definitions):
        """Makes the grid look like the picture. A letter with no definition is a plain rectangle."""
        operations = [ops.resize(container, width=len(rows[0]), height=len(rows))]
        letters = list(dict.fromkeys("".join(rows).replace(".", "")))
        for letter in letters:
            xs, ys = zip(
                *((x, y) for y, row in enumerate(rows) for x, c in enumerate(row) if c == letter), strict=True
            )
            made = definitions.get(letter, f"r{max(xs) - min(xs) + 1}x{max(ys) - min(ys) + 1}")
            definition, count = made if isinstance(made, tuple) else (made, 1)
            operations.append(ops.add(definition, count, to=ops.cell(container, min(xs), min(ys))))
        results = self.apply(*operations).results[1:]
        self.ids |= {
            letter: result.landed[0].item_id for letter, result in zip(letters, results, strict=True)
        }
        assert self.picture(container) == list(rows)
        return self

    def picture(self, container="bag", *, known_to=None):
        """An item that has no letter is drawn as "?"."""
        view = self.view
        letters = {
            item_id: name[0] for name, item_id in (self.ids | (known_to.ids if known_to else {})).items()
        }
        spec = view.containers[container].spec
        rows = [["."] * spec.width for _ in range(spec.height)]
        for item in view.items(container):
            for x, y in view.cells(item):
                assert rows[y][x] == ".", f"two items cover ({x}, {y})"
                rows[y][x] = letters.get(item.id, "?")
        return ["".join(row) for row in rows]

    def stacks(self, container=None):
        return [(item.definition, item.count) for item in self.view.items(container)]

    def counts(self, container=None):
        return [count for _, count in self.stacks(container)]

    def worn(self):
        return {item.position.slot: item.definition for item in self.view.items("gear")}

    def refuses(self, error, *operations, facing=None, **options):
        """Asserts that the transaction is refused so, and that neither owner changes. Returns the error."""
        owners = [self.id, *([facing.id] if facing else [])]
        if facing:
            options["counterparty"] = facing.id
        before = [self.inventory.get(owner) for owner in owners]
        with pytest.raises(error) as refusal:
            self.using(**options).apply(*operations)
        assert [self.inventory.get(owner) for owner in owners] == before
        return refusal.value
