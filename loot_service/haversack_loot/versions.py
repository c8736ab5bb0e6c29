"""The published tables, and what this service needs to know of the inventory service's catalog."""

import asyncio
import contextlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from haversack import values
from haversack.aio.inventory import AsyncInventory
from haversack.errors import ContentNotFound, Unavailable
from haversack.limits import USUAL_STACK_BYTES
from haversack.v1 import loot_pb2 as pb
from haversack_kit.content.schema import parse_published, refuse_problems
from haversack_kit.content.versions import Versions
from haversack_loot.delivery.transaction import Basis
from haversack_loot.messages import Subject
from haversack_loot.storage.library import Storage
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Tables
from haversack_loot.tables.worst_case import Load, WorstCases, stack_bytes

CATALOG_POLL_SECONDS = 0.5
EARLIER_EDITIONS_KEPT = 4
BASES_KEPT = 1024  # A game asks for the same few sources and levels again and again.


class Published(Tables):
    """The stored form of a version."""

    min_catalog_version: int = 0


@dataclass(frozen=True)
class StackLimits:
    """Those of one catalog version."""

    version: int = 0
    max_stacks: Mapping[str, int] = field(default_factory=dict)
    retired: Collection[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    """Of the items that stack and weigh anything."""
    bulky: Mapping[str, int] = field(default_factory=dict)
    """The stored bytes of a stack, for the items that may take more than is usual."""


class _Sizing:
    """How large one edition's rolls can be under one catalog's limits."""

    def __init__(self, tables_version: int, ruleset: Ruleset, limits: StackLimits) -> None:
        self.limits = limits
        self.basis = lru_cache(BASES_KEPT)(self._find_basis)
        self._tables_version = tables_version
        self._ruleset = ruleset
        self._worst = WorstCases(ruleset.tables, limits.max_stacks, limits.weights, limits.bulky)

    def worst_case(self, plan: Plan, draws: int) -> Load:
        return self._worst.of_roll(plan.table, plan.context.quantity, plan.guaranteed_items) * draws

    def _find_basis(self, subject: Subject, draws: int) -> Basis:
        plan = self._ruleset.plan(*subject)
        return Basis(
            self._tables_version,
            (self._ruleset, plan),
            self.worst_case(plan, draws),
            self._worst.splits(plan.table, plan.guaranteed_items),
            self._worst.stack_bytes(plan.table, plan.guaranteed_items),
            self.limits.max_stacks,
        )


class Edition:
    """One version of the tables, ready to roll."""

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.published = Published.model_validate_json(text)
        self.ruleset = Ruleset(self.published)
        self._sizing: _Sizing | None = None

    def worst_case(self, plan: Plan, draws: int, limits: StackLimits) -> Load:
        return self._under(limits).worst_case(plan, draws)

    def basis(self, subject: Subject, draws: int, limits: StackLimits) -> Basis:
        return self._under(limits).basis(subject, draws)

    def _under(self, limits: StackLimits) -> _Sizing:
        if self._sizing is None or self._sizing.limits is not limits:
            self._sizing = _Sizing(self.number, self.ruleset, limits)
        return self._sizing


class Content:
    def __init__(self, storage: Storage, inventory: AsyncInventory) -> None:
        self._link = storage.link
        self._inventory = inventory
        self._versions = Versions(storage.link, storage.keys.tables, Edition)
        self._earlier: dict[str, Edition] = {}
        self._limits_read_with: object = None
        self._reading_limits = asyncio.Lock()
        self._limits = StackLimits()

    async def edition(self, number: int) -> Edition:
        """Version 0 is the latest."""
        if number == 0:
            return (await self._versions.refresh()).compiled
        if number == self._versions.latest.number:
            return self._versions.latest.compiled
        # By text and not by number, which after a restore may stand for other tables.
        text = (await self._versions.source(number)).text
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
                edition = self._versions.latest.compiled
                return edition, edition.ruleset.plan(*subject)
        edition = await self.edition(version)
        return edition, edition.ruleset.plan(*subject)

    async def basis(self, subject: Subject, draws: int, version: int = 0) -> Basis:
        if version == 0 and not self._limits_are_behind(()):
            with contextlib.suppress(ContentNotFound):
                return self._versions.latest.compiled.basis(subject, draws, self._limits)
        edition, _ = await self.plan(subject, version)
        return edition.basis(subject, draws, await self.stack_limits())

    async def stack_limits(self, including: Collection[str] = ()) -> StackLimits:
        """At least as new as the tables, since a pack's catalog is published before them."""
        if self._limits_are_behind(including):
            async with self._reading_limits:
                if self._limits_are_behind(including):
                    await self._read_limits()
        return self._limits

    async def get_tables(self, number: int) -> pb.GetTablesResponse:
        source = await self._versions.source(number)
        tables = await asyncio.to_thread(json.loads, source.text)
        return pb.GetTablesResponse(
            version=source.number,
            min_catalog_version=tables.pop("min_catalog_version", 0),
            tables_json=await asyncio.to_thread(values.as_json, tables),
            origin=source.origin,
        )

    async def publish(self, request: pb.PublishTablesRequest) -> pb.PublishTablesResponse:
        tables = await asyncio.to_thread(parse_published, Tables, request.tables_json)
        async with self._reading_limits:
            limits = await self._read_limits()
        if limits.version < request.min_catalog_version:
            raise ContentNotFound(
                f"the tables need catalog version {request.min_catalog_version}, "
                f"but the latest is {limits.version}"
            )
        on_offer = {item: limit for item, limit in limits.max_stacks.items() if item not in limits.retired}
        await asyncio.to_thread(refuse_problems, tables.problems(on_offer))
        published = Published(**dict(tables), min_catalog_version=request.min_catalog_version)
        version, changed = await self._versions.publish(
            request, lambda _: published.model_dump_json(exclude_defaults=True)
        )
        return pb.PublishTablesResponse(version=version, changed=changed)

    async def follow_tables(self) -> None:
        await self._versions.follow()

    async def follow_catalog(self) -> None:
        while True:
            with contextlib.suppress(ContentNotFound, Unavailable):
                # Asking for the next version is cheap for as long as there is none.
                await self._inventory.get_catalog(self._limits.version + 1)
                async with self._reading_limits:
                    await self._read_limits()
            await asyncio.sleep(CATALOG_POLL_SECONDS)

    def _limits_are_behind(self, including: Collection[str]) -> bool:
        return self._limits_read_with != self._circumstances() or any(
            item not in self._limits.max_stacks for item in including
        )

    def _circumstances(self) -> object:
        """When either changes, the catalog may have too: with a new pack, or with a restored Redis."""
        return self._versions.latest.number, self._link.generation

    async def _read_limits(self) -> StackLimits:
        circumstances = self._circumstances()
        catalog = await self._inventory.get_catalog()
        limits = StackLimits(
            catalog.version,
            {name: item["max_stack"] for name, item in catalog.items.items()},
            {name for name, item in catalog.items.items() if item["retired"]},
            {
                name: item["weight"]
                for name, item in catalog.items.items()
                if item["weight"] and item["max_stack"] > 1
            },
            {
                name: size
                for name, item in catalog.items.items()
                if (size := stack_bytes(name, item)) > USUAL_STACK_BYTES
            },
        )
        if limits != self._limits:  # Worst cases are cached for as long as this stays the same object.
            self._limits = limits
        self._limits_read_with = circumstances
        return self._limits
