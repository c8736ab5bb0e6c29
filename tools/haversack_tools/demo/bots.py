"""Bots that play the sample game, so that the console's pages have something to show.

Three things go wrong on purpose: a quest pays one player again and again, a game server sends one seed for
every chest, and Ada-7731 destroys her best sword and sells a ring.
"""

import random
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from haversack import Inventory, InventoryView, Loot, drop_request, errors, ops, pickup_request
from haversack.v1.loot_pb2 import DropResponse
from haversack_tools.support.work import in_parallel

HEROINE, EXPLOITER, ZONE, SMITH = "Ada-7731", "Mordred-0666", "barrow-downs", "village-smith"
OTHERS = "Bo Cyra Dax Eli Fenna Gus Hedy Ivo Juno Kai Lumi Milo Nia Odo Pax Quill Runa Sable Tam Uma Vik Wren"
BOX_PRICE = 10
PARTS_OF_DAY = 3


class Bots:
    def __init__(self, inventory: Inventory, loot: Loot) -> None:
        self._inventory, self._loot = inventory, loot
        self._random = random.Random(7731)
        names = [f"{name}-{self._random.randrange(1000, 10_000)}" for name in OTHERS.split()]
        self._players = [HEROINE, EXPLOITER, *names]

    def play(self, days: int) -> Iterator[int]:
        """Yields after each day."""
        self._inventory.create(ZONE, "zone")
        self._inventory.create(SMITH, "blacksmith")
        for day in range(days):
            left = days - 1 - day
            joined = self._players[: 8 + (len(self._players) - 8) * (day + 1) // days]
            is_festival = left % 7 in (1, 2)
            for part in range(PARTS_OF_DAY):
                online = [
                    each
                    for each in joined
                    if each == HEROINE or self._random.random() < 0.3 + 0.25 * is_festival
                ]
                for player in online:
                    self._inventory.create(player, "player")
                self._hunt(online, is_festival, chest_seed=3 if left < 3 else None)
                list(in_parallel(partial(self._go_to_town, is_daily=not part), online))
            if left == min(4, days - 1):
                self._exploit_a_quest()
            if not left:
                self._make_mistakes()
            yield day

    def _hunt(self, players: list[str], is_festival: bool, chest_seed: int | None) -> None:
        sources = {"skeleton": 12, "skeleton_captain": 3, "crypt_chest": 3, "barrow_king": 1}
        kills = [
            drop_request(
                ZONE,
                (0, 0),
                source=source,
                player=player,
                level=10,
                tags=["Event.Lanterns"] * is_festival,
                seed=chest_seed if source == "crypt_chest" else None,
            )
            for player in players
            for source in self._random.choices([*sources], [*sources.values()], k=self._random.randint(2, 6))
        ]
        pickups = [
            pickup_request(kill.player, ZONE, drop)
            for kill, answer in zip(kills, self._loot.batch_drop(kills), strict=True)
            if isinstance(answer, DropResponse)
            for drop in answer.drops
            if drop.definition == "gold" or self._random.random() < 0.8
        ]
        self._loot.batch_pickup(pickups)
        with suppress(errors.NotEnough):
            self._inventory.apply(
                ZONE, ops.remove(ops.everything_in("ground"), with_contents=True), note="zone reset"
            )

    def _go_to_town(self, player: str, *, is_daily: bool) -> None:
        view = InventoryView.from_snapshot(self._inventory.get(player))
        spare = [item for item in view.items("bag") if view.rules(item).max_stack == 1 and not item.bound]
        deals = [ops.sell(item) for item in spare if self._random.random() < 0.7]
        deals.append(ops.buy(ops.of("health_potion", self._random.randint(1, 4))))
        for deal in deals:
            with suppress(errors.Refused):
                self._inventory.apply(player, deal, counterparty=SMITH)
        chores = {
            "daily quest": is_daily and ops.add("gold", 50),
            "repairs": ops.remove(ops.of("gold", self._random.randint(20, 90))),
            "drunk in battle": ops.remove(ops.of("health_potion", self._random.randint(1, 3))),
            "at the workbench": ops.craft(self._random.choice(["bone_dagger", "health_potion"])),
        }
        for note, operation in chores.items():
            with suppress(errors.Refused):
                if operation:
                    self._inventory.apply(player, operation, note=note)
        if view.count("moon_pearl") >= BOX_PRICE:
            self._loot.grant(player, table="loot_box", cost=ops.of("moon_pearl", BOX_PRICE))

    def _exploit_a_quest(self) -> None:
        self._inventory.create(EXPLOITER, "player")
        for _ in range(24):
            self._inventory.apply(EXPLOITER, ops.add("gold", 500), note="quest reward: The Lost Ledger")

    def _make_mistakes(self) -> None:
        self._inventory.apply(
            HEROINE,
            ops.add("dawnbringer", level=20, attributes={"damage": 64}, to="stash"),
            ops.add("gold_ring", to="stash"),
            note="season reward",
        )
        self._inventory.apply(HEROINE, ops.sell(ops.of("gold_ring", 1, within="stash")), counterparty=SMITH)
        self._inventory.apply(HEROINE, ops.remove(ops.of("dawnbringer", 1, within="stash")), note="salvaged")
