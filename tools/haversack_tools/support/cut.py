"""Reads both services as they were at one moment, while the game goes on.

The inventory service keeps its owners as they were. The loot service is read as it is, and taken back by the
rolls that the inventory says it received after the cut.
"""

import json
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Self

from haversack import Inventory, Loot, errors
from haversack_tools.support import late_rolls
from haversack_tools.support.export_file import Record
from haversack_tools.support.late_rolls import Step
from haversack_tools.support.work import Progress, in_parallel

KEEP_SECONDS = 120
RENEWALS_IN_KEEP = 4
# A roll is recorded at most this long before its delivery's `issued_at_ms`.
ISSUE_MARGIN_MS = 10_000


class Cut:
    """A running export. With `only` empty, it is of every owner."""

    def __init__(self, inventory: Inventory, loot: Loot, only: Sequence[str], progress: Progress) -> None:
        self._inventory = inventory
        self._loot = loot
        self._only = sorted(set(only))
        self._progress = progress
        self._has_ended = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        begun = self._inventory.begin_export(keep_seconds=KEEP_SECONDS)
        self._id, self._at_ms = begun.export_id, begun.cut_at_ms
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended.set()
        with suppress(errors.HaversackError):  # It lapses by itself.
            self._inventory.end_export(self._id)

    def _keep_renewing(self) -> None:
        while not self._has_ended.wait(KEEP_SECONDS / RENEWALS_IN_KEEP):
            with suppress(errors.HaversackError):  # If the export is lost, reading it says so.
                self._inventory.renew_export(self._id, keep_seconds=KEEP_SECONDS)

    def owners(self) -> Iterator[Record]:
        def copy(name: str) -> str | None:
            with suppress(errors.OwnerNotFound):
                return self._inventory.export_owner(name, export_id=self._id)
            return None

        names = self._only or self._inventory.list_export(self._id).owners
        for text in self._progress(in_parallel(copy, names), "Exporting owners", len(names)):
            if text:
                yield Record("owner", json.loads(text))

    def players(self, folder: Path) -> Iterator[Record]:
        """The late rolls are known only after the last player is read, so the players wait in `folder`."""

        def read(name: str) -> str:
            return json.dumps([json.loads(part) for part in self._loot.export_player(name)])

        names = self._only or sorted(self._progress(self._loot.list_players(), "Listing players"))
        with tempfile.TemporaryFile("w+", encoding="ascii", dir=folder) as waiting:
            for line in self._progress(in_parallel(read, names), "Exporting players", len(names)):
                print(line, file=waiting)
            # The rolls are read after the pity, and judged by a listing after that, so none slips through.
            steps = self._steps_of_pity(names, self._late_rolls())
            late = self._late_rolls()
            waiting.seek(0)
            for name, line in zip(names, waiting, strict=True):
                for part in late_rolls.without(
                    late, name, json.loads(line), steps.get(name, ()), self._at_ms
                ):
                    yield Record("player", part)

    def _late_rolls(self) -> Mapping[str, int]:
        return self._inventory.list_export(self._id, rolls_only=True).late_rolls

    def _steps_of_pity(self, players: Sequence[str], late: Mapping[str, int]) -> dict[str, list[Step]]:
        """Returns each player's rolls with pity, oldest first, from the earliest that can be late."""
        if not late:
            return {}
        since_ms = min(late.values()) - ISSUE_MARGIN_MS

        def read(player: str) -> tuple[str, list[Step]]:
            recent = takewhile(lambda roll: roll.recorded_at_ms >= since_ms, self._loot.list_rolls(player))
            return player, [Step.of(roll) for roll in recent if roll.pity_before and roll.player == player][
                ::-1
            ]

        found = self._progress(in_parallel(read, players), "Reading the latest rolls", len(players))
        return {player: steps for player, steps in found if steps}
