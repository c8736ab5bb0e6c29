"""The loop, written as a game server would write it. All that is drawn comes from the watch stream."""

import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from haversack import Inventory, Loot, Mirror, errors, ops, scatter
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import CONTAINER_KIND_EQUIPMENT, Item
from haversack_tools.demo.casting import Roles
from haversack_tools.text.drawing import GridPicture, describe
from haversack_tools.text.terminal import CommandFailed, counted, out

PLAYERS = ("ada", "ben")
ZONE = "crypt"
STACKS_WANTED = 8
MOST_KILLS = 500
KILLS_SHOWN = 6
MOST_PICKUPS = 40


class Play:
    def __init__(self, inventory: Inventory, loot: Loot, roles: Roles, seed: int) -> None:
        self._inventory = inventory
        self._loot = loot
        self._roles = roles
        self._seed = seed
        self._mirror = Mirror(inventory, [*PLAYERS, ZONE])

    def run(self) -> None:
        for player in PLAYERS:
            self._inventory.create(player, "player")
        self._inventory.create(ZONE, "zone")
        with self._mirror:
            at_start = self._census()
            drops = self._hunt()
            inside = [item for drop in drops for item in self._mirror[ZONE].inside(drop)]
            winner = self._race(drops[-1])
            self._gather(winner)
            if self._roles.bag:
                self._draw(winner, self._roles.bag)
                self._arrange(winner, self._roles.bag)
                self._draw(winner, self._roles.bag)
            self._verify(at_start + _tally(drops + inside))

    def _hunt(self) -> list[Item]:
        """Kills every monster once, and goes on until there is enough loot."""
        _act("Monsters die, and their loot lands on the ground")
        monsters = self._roles.monsters
        drops: list[Item] = []
        for kill, monster in enumerate(itertools.islice(itertools.cycle(monsters), MOST_KILLS)):
            place = scatter((300 * kill, 0, 0), container=self._roles.ground)
            landed = self._loot.drop(
                ZONE, place, player=PLAYERS[0], seed=self._seed + kill, **monster.roll
            ).drops
            self._catch_up(ZONE)
            drops += landed
            if kill < KILLS_SHOWN or landed:
                listed = ", ".join(describe(self._mirror[ZONE], item) for item in landed)
                _say(f"{monster.name} drops {listed or 'nothing this time'}")
            if len(drops) >= STACKS_WANTED and kill + 1 >= len(monsters):
                break
        if not drops:
            raise CommandFailed(f"nothing dropped in {MOST_KILLS} kills; try a table with better odds")
        return sorted(drops, key=self._area)

    def _area(self, drop: Item) -> int:
        rules = self._mirror[ZONE].rules(drop)
        return rules.width * rules.height

    def _race(self, prize: Item) -> str:
        _act(f"Two players grab {describe(self._mirror[ZONE], prize)} at the same moment")
        start = Barrier(len(PLAYERS))

        def grab(player: str) -> errors.Refused | None:
            start.wait()
            return self._pick_up(player, prize)

        with ThreadPoolExecutor(len(PLAYERS)) as threads:
            refusals = dict(zip(PLAYERS, threads.map(grab, PLAYERS), strict=True))
        winners = [player for player, refusal in refusals.items() if refusal is None]
        if len(winners) > 1:
            raise CommandFailed("both players got the same drop")
        for player in sorted(PLAYERS, key=lambda each: each not in winners):
            refusal = refusals[player]
            cause = "it is gone" if isinstance(refusal, errors.ItemNotFound) else refusal
            _say(f"{player} is refused: {cause} ({refusal.reason})" if refusal else f"{player} gets it")
        return winners[0] if winners else PLAYERS[0]

    def _pick_up(self, player: str, drop: Item) -> errors.Refused | None:
        try:
            self._loot.pickup(player, ZONE, drop)
        except (errors.ItemNotFound, errors.RuleBroken) as refusal:
            return refusal
        return None

    def _gather(self, player: str) -> None:
        _act(f"{player} picks up the rest")
        self._catch_up(ZONE)
        lying = self._mirror[ZONE].items(self._roles.ground)
        taken = sum(self._pick_up(player, drop) is None for drop in lying[:MOST_PICKUPS])
        self._catch_up(player)
        _say(f"{counted(taken, 'stack')} picked up, {len(lying) - taken:,} left on the ground")

    def _arrange(self, player: str, bag: str) -> None:
        _act(f"{player} arranges the {bag}")
        view = self._mirror[player]
        largest_first = sorted(view.items(bag), key=lambda item: -len(view.cells(item)))
        if any(each.spec.kind == CONTAINER_KIND_EQUIPMENT for each in view.containers.values()):
            for item in reversed(largest_first):
                if self._try(player, f"equips {describe(view, item)}", ops.equip(item)):
                    break
        self._try(player, "sorts it", ops.sort(bag))
        self._turn_something(player, bag)
        view = self._mirror[player]
        if stack := next((item for item in view.items(bag) if item.count > 1), None):
            self._try(player, f"splits {describe(view, stack)}", ops.split(stack, stack.count // 2, bag))

    def _turn_something(self, player: str, bag: str) -> None:
        view = self._mirror[player]
        spec = view.containers[bag].spec
        for item in sorted(view.items(bag), key=lambda each: -len(view.cells(each))):
            rules = view.rules(item)
            x, y = spec.width - rules.height, spec.height - rules.width
            if rules.width != rules.height and view.is_free(bag, x, y, rules, rotation=1, ignoring=[item.id]):
                told = f"turns {describe(view, item)} on its side, in the far corner"
                self._try(player, told, ops.place(item, ops.cell(bag, x, y, rotation=1)))
                return

    def _try(self, player: str, told: str, operation: Operation) -> bool:
        """Runs an operation and narrates it. Returns False, in silence, if the pack's rules forbid it."""
        try:
            outcome = self._inventory.apply(player, operation)
        except errors.RuleBroken:
            return False
        self._mirror.wait_for(outcome)
        _say(f"{player} {told}")
        return True

    def _draw(self, player: str, bag: str) -> None:
        view = self._mirror[player]
        _say(f"{player}'s {bag} as a watcher sees it, at revision {view.revision}:")
        out.print(GridPicture(view, bag))

    def _verify(self, expected: Counter[str]) -> None:
        _act("The watcher's copy is checked against the server")
        for owner in (*PLAYERS, ZONE):
            snapshot = self._inventory.get(owner)
            self._mirror.wait_for_revision(owner, snapshot.revision)
            if self._mirror[owner].to_snapshot() != snapshot:
                raise CommandFailed(f"the watcher's copy of {owner} differs from the server's")
            _say(f"{owner}: equal at revision {snapshot.revision}, {counted(len(snapshot.items), 'stack')}")
        if (found := self._census()) != expected:
            raise CommandFailed(f"missing: {dict(expected - found)}; too many: {dict(found - expected)}")
        _say("No item was duplicated or lost.", style="bold green")

    def _catch_up(self, owner: str) -> None:
        self._mirror.wait_for_revision(owner, self._inventory.get(owner).revision)

    def _census(self) -> Counter[str]:
        return _tally([item for owner in (*PLAYERS, ZONE) for item in self._mirror[owner].items()])


def _tally(items: list[Item]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for item in items:
        totals[item.definition] += item.count
    return totals


def _act(title: str) -> None:
    out.print(f"\n{title}", style="bold")


def _say(line: str, style: str = "") -> None:
    out.print(f"  {line}", style=style, soft_wrap=True)
