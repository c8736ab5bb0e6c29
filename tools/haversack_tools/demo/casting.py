"""Chooses what in a pack plays each part of the demo, before any process is started."""

from collections.abc import Sequence
from dataclasses import dataclass

from haversack.loot_requests import RollOptions
from haversack_loot.odds import odds_of
from haversack_loot.tables.context import Context
from haversack_loot.tables.ruleset import OriginKind
from haversack_tools.odds.workbench import Origin, Workbench
from haversack_tools.pack import Pack
from haversack_tools.text.terminal import CommandFailed
from haversack_tools.text.unknown_names import unknown

USUAL_LEVEL = 20
LEVELS_TRIED = 20


@dataclass(frozen=True)
class Monster:
    name: str
    roll: RollOptions


@dataclass(frozen=True)
class Roles:
    monsters: list[Monster]
    ground: str
    bag: str | None
    """The player's grid, if it has one."""


def cast(pack: Pack, names: Sequence[str], level: int | None, tags: Sequence[str]) -> Roles:
    templates = pack.catalog.templates
    if missing := [name for name in ("player", "zone") if name not in templates]:
        raise CommandFailed(f"the demo needs a template named {' and one named '.join(missing)}")
    ground = next(
        (name for name, each in templates["zone"].containers.items() if each.kind == "ground"), None
    )
    if ground is None:
        raise CommandFailed("the demo needs a container of kind ground in the zone template")
    grids = {name: each for name, each in templates["player"].containers.items() if each.kind == "grid"}
    bag = max(grids, key=lambda name: grids[name].auto_place, default=None)
    names = names or [*pack.tables.sources, *pack.tables.tables][:1]
    if not names:
        raise CommandFailed("the demo needs a loot table, and this pack has none")
    bench = Workbench(pack)
    return Roles([_monster(bench, name, level, tags) for name in names], ground, bag)


def _monster(bench: Workbench, name: str, level: int | None, tags: Sequence[str]) -> Monster:
    content = bench.ruleset.content
    if name not in content.tables and name not in content.sources:
        raise unknown("table or source", name, [*content.tables, *content.sources])
    kind: OriginKind = "table" if name in content.tables else "source"
    thresholds = {entry.min_level or 1 for table in content.tables.values() for entry in table.entries}
    for candidate in [level] if level else [USUAL_LEVEL, *sorted(thresholds)[:LEVELS_TRIED]]:
        plan = bench.plan(Origin(kind, name), Context(level=candidate, tags=tuple(tags)))
        if odds_of(bench.ruleset, plan).items:
            origin = RollOptions(table=name) if kind == "table" else RollOptions(source=name)
            return Monster(name, origin | RollOptions(level=candidate, tags=tags))
    raise CommandFailed(
        f"{name} can drop nothing{f' at level {level}' if level else ''}; try --level or --tag"
    )
