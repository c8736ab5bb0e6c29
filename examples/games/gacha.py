"""A gacha. A player pays only for the odds that they were shown."""

from terminal import Server, listed, serve, won

from haversack import Inventory, Loot, ops
from haversack.v1.loot_pb2 import GetOddsResponse


class Gacha(Server):
    def __init__(self, inventory: Inventory, loot: Loot) -> None:
        super().__init__(inventory, loot)
        self._shown: dict[tuple[str, str], GetOddsResponse] = {}

    def odds(self, player: str, table: str) -> str:
        shown = self._shown[player, table] = self.loot.get_odds(table=table, player=player)
        return listed(f"{each.definition} {each.chance:.3%}" for each in shown.items)

    def pull(self, player: str, table: str, draws: str) -> str:
        if not (shown := self._shown.get((player, table))) or draws not in ("1", "10"):
            return "no: look at the odds, and then pull 1 or 10"
        grant = self.loot.grant(
            player,
            table=table,
            draws=int(draws),
            expected_tables_version=shown.tables_version,
            shown_at_ms=shown.time_ms,
        )
        return won(grant.roll)

    def clear(self, player: str, battle: str) -> str:
        return won(self.loot.grant(player, table="daily_stage", once_key=battle).roll)

    def mail(self, player: str) -> str:
        """Staff send it, with `haversack give --template player gem 300 --to mail --once-key …`."""
        outcome = self.inventory.apply(player, ops.transfer(ops.everything_in("mail"), on_no_room="partial"))
        return "claimed " + listed(f"{each.count} {each.definition}" for each in outcome.results[0].landed)


if __name__ == "__main__":
    serve(Gacha)
