"""The published tables, and what this service needs to know of the inventory service's catalog."""

import asyncio
import contextlib
import json
from collections.abc import Callable, Collection, Mapping

from haversack import values
from haversack.aio.inventory import AsyncInventory
from haversack.errors import ContentNotFound, Unavailable
from haversack.limits import USUAL_STACK_BYTES
from haversack.v1 import loot_pb2 as pb
from haversack_kit import checks
from haversack_kit.content.schema import empty, parse_published, refuse_problems
from haversack_kit.content.versions import Version, Versions
from haversack_loot.messages import Subject, rules_for
from haversack_loot.orders import Order
from haversack_loot.roll_spec import RollSpec, Specs, StackLimits, definitions_in, spawn_spec
from haversack_loot.tables.counters import limits_in, renames_leading_to, renames_with_items, stored_names
from haversack_loot.tables.load import stack_bytes
from haversack_loot.tables.problems import rename_problems
from haversack_loot.tables.ruleset import ROLLER_RULES, Plan, Ruleset
from haversack_loot.tables.schema import Tables

CATALOG_POLL_SECONDS = 0.5
EARLIER_EDITIONS_KEPT = 4


class Published(Tables):
    """The stored form of a version."""

    min_catalog_version: int = 0
    renamed_counters: dict[str, str] = empty(dict)
    """Every name that a counter has lost, in this version or an earlier one, with its name now."""
    roller_rules: int = 1
    stackable: list[str] = empty(list)

    def counter_renames(self) -> dict[str, str]:
        return self.renamed_counters

    def next(
        self, tables: Tables, min_catalog_version: int, rules: pb.RollerRules, new_ids: Mapping[str, str]
    ) -> "Published":
        """Returns the version after this one. Refuses tables that go back on a rename.

        A limit or a box's prize that is counted under its item's id follows that item's `new_ids`.
        """
        # What earlier versions say comes last, since only they show the order of a box's merged prizes.
        new = renames_leading_to(tables.tables, new_ids) | tables.counter_renames()
        new |= renames_with_items(self.tables, new_ids) if new_ids else {}
        renames = new | {earlier: new.get(now, now) for earlier, now in self.renamed_counters.items()}
        refuse_problems(rename_problems(tables, renames))
        in_use = (
            {name for limit in limits_in(tables.tables) for name in stored_names(f"{limit.counter}")}
            if renames
            else ()
        )
        return Published(
            **dict(tables),
            min_catalog_version=min_catalog_version,
            renamed_counters={
                earlier: renames[earlier] for earlier in sorted(renames) if earlier not in in_use
            },
            roller_rules=rules.number,
            stackable=sorted(rules.stackable),
        )


class Edition:
    """One version of the tables, ready to roll."""

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.published = Published.model_validate_json(text)
        self.ruleset = Ruleset(self.published, self.published.stackable)
        self._specs: Specs | None = None

    def specs(self, stacks: StackLimits) -> Specs:
        if self._specs is None or self._specs.stacks is not stacks:
            self._specs = Specs(self.number, self.ruleset, stacks)
        return self._specs


class Content:
    """`generation` returns a value that changes whenever Redis may hold other data, as after a restore."""

    def __init__(
        self, versions: Versions[Edition], inventory: AsyncInventory, generation: Callable[[], object]
    ) -> None:
        self.versions = versions
        self._inventory = inventory
        self._generation = generation
        self._earlier: dict[str, Edition] = {}
        self._stacks_read_with: object = None
        self._reading_stacks = asyncio.Lock()
        self._stacks = StackLimits()

    async def edition(self, number: int) -> Edition:
        """Returns a version of the tables, or with 0 the latest."""
        if number == 0:
            return (await self.versions.refresh()).compiled
        if number == self.versions.latest.number:
            return self.versions.latest.compiled
        # By text and not by number, which after a restore may stand for other tables.
        text = (await self.versions.source(number)).text
        edition = self._earlier.pop(text, None)
        if edition is None or edition.number != number:
            edition = await asyncio.to_thread(Edition, number, text)
        self._earlier[text] = edition
        if len(self._earlier) > EARLIER_EDITIONS_KEPT:
            del self._earlier[next(iter(self._earlier))]
        return edition

    async def plan(self, subject: Subject, version: int = 0) -> tuple[Edition, Plan]:
        if version == 0:
            # A name that this replica lacks may have been published a moment ago.
            with contextlib.suppress(ContentNotFound):
                edition = self.versions.latest.compiled
                return edition, edition.ruleset.plan(*subject)
        edition = await self.edition(version)
        return edition, edition.ruleset.plan(*subject)

    async def spec(self, order: Order, version: int = 0) -> RollSpec:
        """Returns what the order's rolls are under this version of the tables, or with 0 the latest."""
        if isinstance(order.request, pb.SpawnRequest):
            items = order.request.items
            return spawn_spec(items, await self.stack_limits(including=definitions_in(items)))
        assert order.subject
        if version == 0 and not self._stacks_are_behind(()):
            with contextlib.suppress(ContentNotFound):
                return self.versions.latest.compiled.specs(self._stacks).of(order.subject, order.draws)
        edition, _ = await self.plan(order.subject, version)
        return edition.specs(await self.stack_limits()).of(order.subject, order.draws)

    async def counter_renames(self) -> Mapping[str, str]:
        """Returns the latest renames, asking Redis: another replica may have published one a moment ago."""
        return (await self.edition(0)).ruleset.counter_renames

    async def latest_specs(self) -> Specs:
        """Returns the specs of the tables that this replica has, without looking for newer ones."""
        stacks = await self.stack_limits()
        return self.versions.latest.compiled.specs(stacks)

    async def stack_limits(self, including: Collection[str] = ()) -> StackLimits:
        """Returns limits that are at least as new as the tables, whose catalog is published before them."""
        if self._stacks_are_behind(including):
            async with self._reading_stacks:
                if self._stacks_are_behind(including):
                    await self._read_stacks()
        return self._stacks

    async def get_tables(self, number: int) -> pb.GetTablesResponse:
        source = await self.versions.source(number)
        tables = await asyncio.to_thread(json.loads, source.text)
        tables.pop("renamed_counters", None)
        return pb.GetTablesResponse(
            version=source.number,
            min_catalog_version=tables.pop("min_catalog_version", 0),
            rules=pb.RollerRules(number=tables.pop("roller_rules", 1), stackable=tables.pop("stackable", ())),
            tables_json=await asyncio.to_thread(values.as_json, tables),
            origin=source.origin,
        )

    async def publish(self, request: pb.PublishTablesRequest) -> pb.PublishTablesResponse:
        tables = await asyncio.to_thread(parse_published, Tables, request.tables_json)
        async with self._reading_stacks:
            stacks = await self._read_stacks()
        if stacks.version < request.min_catalog_version:
            raise ContentNotFound(
                f"the tables need catalog version {request.min_catalog_version}, "
                f"but the latest is {stacks.version}"
            )
        on_offer = {item: limit for item, limit in stacks.max_stacks.items() if item not in stacks.retired}
        await asyncio.to_thread(refuse_problems, tables.problems(on_offer))
        rules = (
            request.rules
            if request.HasField("rules")
            else await asyncio.to_thread(rules_for, tables, on_offer)
        )
        checks.integer(rules.number, "rules.number", 1, ROLLER_RULES)

        def next_text(latest: Version[Edition]) -> str:
            published = latest.compiled.published.next(
                tables, request.min_catalog_version, rules, stacks.new_ids
            )
            return published.model_dump_json(exclude_defaults=True)

        version, changed = await self.versions.publish(request, next_text)
        return pb.PublishTablesResponse(version=version, changed=changed)

    async def follow_catalog(self) -> None:
        while True:
            with contextlib.suppress(ContentNotFound, Unavailable):
                # Asking for the next version is cheap for as long as there is none.
                await self._inventory.get_catalog(self._stacks.version + 1)
                async with self._reading_stacks:
                    await self._read_stacks()
            await asyncio.sleep(CATALOG_POLL_SECONDS)

    def _stacks_are_behind(self, including: Collection[str]) -> bool:
        return self._stacks_read_with != self._circumstances() or any(
            item not in self._stacks.max_stacks for item in including
        )

    def _circumstances(self) -> object:
        """Returns what changes when the catalog may have: with a new pack, or with a restored Redis."""
        return self.versions.latest.number, self._generation()

    async def _read_stacks(self) -> StackLimits:
        circumstances = self._circumstances()
        catalog = await self._inventory.get_catalog()
        new_ids = {old: name for name, item in catalog.items.items() for old in item.get("renamed_from", ())}
        # Tables and requests may still use an earlier id, though no new tables may.
        items = ({old: catalog.items[name] for old, name in new_ids.items()} | dict(catalog.items)).items()
        stacks = StackLimits(
            catalog.version,
            {name: item["max_stack"] for name, item in items},
            {name for name, item in items if item["retired"] or name in new_ids},
            {name: item["weight"] for name, item in items if item["weight"] and item["max_stack"] > 1},
            {name: size for name, item in items if (size := stack_bytes(name, item)) > USUAL_STACK_BYTES},
            {name for name, item in items if item.get("max_owned")},
            {name: item["tags"] for name, item in items if item["tags"]},
            new_ids,
        )
        if stacks != self._stacks:  # Worst cases are cached for as long as this stays the same object.
            self._stacks = stacks
        self._stacks_read_with = circumstances
        return self._stacks
