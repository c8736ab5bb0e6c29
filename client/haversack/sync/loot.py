# Generated from aio/loot.py by `make generate`. Do not edit.
"""The loot service's client."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack

from haversack import calls, errors, limits, values
from haversack import loot_requests as requests
from haversack.arguments import checked
from haversack.loot_requests import DropOptions, PickupOptions, PointLike, RollOptions
from haversack.sync.client import Client
from haversack.sync.feed import Feed
from haversack.v1 import loot_pb2 as pb
from haversack.v1.ledger_pb2 import FeedRange, Gap, LedgerStatus, Publication
from haversack.v1.operations_pb2 import DropTerms, NewItem, Operation
from haversack.v1.state_pb2 import Item


class Loot(Client):
    """Rolls, drops, picks up and grants. A refusal is raised as its exception from `haversack.errors`.

    A call that rolls takes one of `table=`, `source=` and `pool=`, and the context as `level=`, `tags=`,
    `quantity=`, `guaranteed=` and `luck=`.
    """

    service = "haversack.v1.LootService"
    address_variable = "HAVERSACK_LOOT_ADDRESS"
    default_address = "127.0.0.1:50052"

    @checked
    def roll(
        self,
        *,
        seed: int | None = None,
        draws: int = 1,
        pity: Mapping[str, int] | None = None,
        tables_version: int = 0,
        time_ms: int = 0,
        **what: Unpack[RollOptions],
    ) -> pb.RollResponse:
        """Rolls without any effect, as at `time_ms` if that is given."""
        requests.reject_unknown(what, RollOptions)
        request = pb.RollRequest(
            origin=requests.origin(what),
            context=requests.context(what, time_ms),
            seed=seed,
            draws=draws,
            pity=pity,
            tables_version=tables_version,
        )
        return self._call("Roll", request, pb.RollResponse)

    @checked
    def drop(self, zone: str, at: PointLike | pb.Scatter, **options: Unpack[DropOptions]) -> pb.DropResponse:
        """Rolls, and scatters the result around a point, or as `haversack.scatter` says."""
        request = requests.drop_request(zone, at, **options)
        return self._call("Drop", request, pb.DropResponse)

    def batch_drop(self, drops: Iterable[pb.DropRequest]) -> list[pb.DropResponse | errors.HaversackError]:
        """Runs `haversack.drop_request`s in one call. A refusal is returned in its place, not raised."""
        return self._batch(
            "BatchDrop", list(drops), lambda some: pb.BatchDropRequest(drops=some), pb.BatchDropResponse
        )

    @checked
    def spawn(
        self,
        zone: str,
        at: PointLike | pb.Scatter,
        *items: str | NewItem,
        player: str = "",
        terms: DropTerms | None = None,
        once_key: str = "",
        once_key_seconds: float = 0,
        note: str = "",
        request_id: str = "",
    ) -> pb.SpawnResponse:
        """Scatters named items: definition ids, or `ops.new_item`s."""
        request = pb.SpawnRequest(
            zone=zone,
            request_id=request_id or calls.new_request_id(),
            items=[values.new_item(item) if isinstance(item, str) else item for item in items],
            scatter=requests.as_scatter(at),
            player=player,
            once_key=once_key,
            once_key_seconds=once_key_seconds,
            terms=terms,
            note=note,
        )
        return self._call("Spawn", request, pb.SpawnResponse)

    @checked
    def pickup(
        self, player: str, zone: str, drop: str | Item, **options: Unpack[PickupOptions]
    ) -> pb.PickupResponse:
        """Moves a drop to the player. `ItemNotFound` means that it is gone."""
        request = requests.pickup_request(player, zone, drop, **options)
        return self._call("Pickup", request, pb.PickupResponse, owner=player)

    def batch_pickup(
        self, pickups: Iterable[pb.PickupRequest]
    ) -> list[pb.PickupResponse | errors.HaversackError]:
        """Runs `haversack.pickup_request`s in one call. A refusal is returned in its place, not raised."""
        return self._batch(
            "BatchPickup",
            list(pickups),
            lambda some: pb.BatchPickupRequest(pickups=some),
            pb.BatchPickupResponse,
        )

    @checked
    def grant(
        self,
        owner: str,
        *,
        draws: int = 1,
        cost: values.LotLike | Iterable[values.LotLike] = (),
        free: bool = False,
        operations: Iterable[Operation] = (),
        target: values.ItemLike | None = None,
        expected_tables_version: int | None = None,
        shown_at_ms: int = 0,
        to: str | Sequence[str] = (),
        player: str = "",
        once_key: str = "",
        once_key_seconds: float = 0,
        seed: int | None = None,
        claim: int = 0,
        note: str = "",
        request_id: str = "",
        **what: Unpack[RollOptions],
    ) -> pb.GrantResponse:
        """Rolls straight into the owner, or onto its item `target`.

        It takes the table's price, unless it is `free` or has a `cost` such as `ops.of("gem", 160)`.
        `operations` are guards and prices that run first.
        """
        requests.reject_unknown(what, RollOptions)
        request = pb.GrantRequest(
            owner=owner,
            request_id=request_id or calls.new_request_id(),
            origin=requests.origin(what),
            context=requests.context(what),
            player=player,
            draws=draws,
            cost=values.lots(cost),
            free=free,
            operations=operations,
            target=None if target is None else values.ref(target),
            expected_tables_version=expected_tables_version,
            shown_at_ms=shown_at_ms,
            containers=values.names(to),
            once_key=once_key,
            once_key_seconds=once_key_seconds,
            seed=seed,
            claim=claim,
            note=note,
        )
        return self._call("Grant", request, pb.GrantResponse, owner=owner)

    @checked
    def get_odds(
        self,
        *,
        player: str = "",
        item_tags: str | Sequence[str] = (),
        tables_version: int = 0,
        time_ms: int = 0,
        **what: Unpack[RollOptions],
    ) -> pb.GetOddsResponse:
        """The odds of one draw, in the long run or a player's next, and of any item with `item_tags`."""
        requests.reject_unknown(what, RollOptions)
        request = pb.GetOddsRequest(
            origin=requests.origin(what),
            context=requests.context(what, time_ms),
            player=player,
            item_tags=values.names(item_tags),
            tables_version=tables_version,
        )
        return self._call("GetOdds", request, pb.GetOddsResponse)

    def list_rolls(
        self,
        owner: str,
        *,
        kind: Literal["drop", "spawn", "grant"] | None = None,
        until_ms: int = 0,
        page_size: int = limits.PAGE_SIZE,
        on_gap: Callable[[Gap], object] | None = None,
    ) -> Generator[pb.RollRecord, None, None]:
        """A player's or a zone's roll log, newest first.

        After the last roll, `on_gap` hears of each stretch of time from which rolls may be missing.
        """
        only = pb.RollKind.Value(f"ROLL_KIND_{(kind or 'unspecified').upper()}")
        request = pb.ListRollsRequest(owner=owner, kind=only, until_ms=until_ms, page_size=page_size)
        for page in self._pages("ListRolls", request, pb.ListRollsResponse):
            for roll in page.rolls:
                yield roll
            for gap in page.gaps:
                if on_gap:
                    on_gap(gap)

    def get_roll(self, owner: str, roll_id: str) -> pb.RollRecord:
        """Reads one roll from the log of a player or a zone."""
        request = pb.GetRollRequest(owner=owner, roll_id=roll_id)
        return (self._call("GetRoll", request, pb.GetRollResponse)).roll

    @checked
    def settle_roll(
        self, owner: str, roll_id: str, action: Literal["deliver", "dismiss"] | None = None, *, note: str = ""
    ) -> pb.SettleRollResponse:
        """Ends a roll's doubt if the history shows its arrival, and otherwise as `action` says."""
        wanted = pb.SettleAction.Value(f"SETTLE_ACTION_{(action or 'unspecified').upper()}")
        request = pb.SettleRollRequest(owner=owner, roll_id=roll_id, action=wanted, note=note)
        return self._call("SettleRoll", request, pb.SettleRollResponse)

    @checked
    def drop_rates(
        self,
        *,
        table: str | None = None,
        source: str | None = None,
        pool: str | None = None,
        since_ms: int = 0,
        until_ms: int = 0,
    ) -> pb.GetDropRatesResponse:
        """What a table, a source or a pool has dropped, beside what its odds gave reason to expect."""
        origin = requests.origin({"table": table, "source": source, "pool": pool})
        request = pb.GetDropRatesRequest(origin=origin, since_ms=since_ms, until_ms=until_ms)
        return self._call("GetDropRates", request, pb.GetDropRatesResponse)

    def feed(
        self,
        *,
        resume_token: str = "",
        after_position: int = 0,
        follow: bool = False,
        owners: Iterable[str] = (),
        kinds: Iterable[pb.RollKind.ValueType] = (),
        origins: Iterable[str] = (),
    ) -> Feed[pb.RollFeedRecord]:
        """The ledger in order, from the start or from a place. With `follow` it goes on as the game does.

        `owners` are players or receivers, and `origins` are the names of tables, sources or pools.
        """
        span = FeedRange(resume_token=resume_token, after_position=after_position, follow=follow)
        request = pb.ReadRollFeedRequest(range=span, owners=owners, kinds=kinds, origins=origins)
        return Feed(self, "ReadRollFeed", request, pb.ReadRollFeedResponse)

    def get_ledger(self) -> LedgerStatus:
        """The state of this service's ledger, and how far behind it is."""
        return (self._call("GetLootLedger", pb.GetLootLedgerRequest(), pb.GetLootLedgerResponse)).ledger

    def adopt_ledger(self) -> LedgerStatus:
        """Goes on with a database that does not match Redis, and records the gap."""
        request = pb.AdoptLootLedgerRequest()
        return (self._call("AdoptLootLedger", request, pb.AdoptLootLedgerResponse)).ledger

    def get_pity(self, player: str) -> dict[str, int]:
        """The player's counters above 0: pity's misses, limits' hits, and boxes' prizes taken."""
        response = self._call("GetPity", pb.GetPityRequest(player=player), pb.GetPityResponse)
        return dict(response.counters)

    @checked
    def set_pity(
        self, player: str, counters: Mapping[str, int], *, request_id: str = "", note: str = ""
    ) -> dict[str, int]:
        """Sets these counters, and returns all of the player's. `{"box:TABLE": 0}` fills a box again."""
        request_id = request_id or calls.new_request_id()
        request = pb.SetPityRequest(player=player, counters=counters, request_id=request_id, note=note)
        response = self._call("SetPity", request, pb.SetPityResponse)
        return dict(response.counters)

    def pity_changes(self, player: str) -> Generator[pb.PityChange, None, None]:
        """Who has set the player's counters, when and why, newest first."""
        request = pb.ListPityChangesRequest(player=player)
        for page in self._pages("ListPityChanges", request, pb.ListPityChangesResponse):
            for change in page.changes:
                yield change

    def get_tables(self, version: int = 0) -> pb.GetTablesResponse:
        """The latest tables, or an earlier version."""
        return self._call("GetTables", pb.GetTablesRequest(version=version), pb.GetTablesResponse)

    def versions(self, *, after: int = 0, follow: bool = False) -> Feed[Publication]:
        """Who published each version of the tables, when and why. With `follow` it goes on with new ones."""
        request = pb.ReadTablesVersionsRequest(range=FeedRange(after_position=after, follow=follow))
        return Feed(self, "ReadTablesVersions", request, pb.ReadTablesVersionsResponse)

    def publish_tables(
        self,
        tables: Mapping[str, Any] | str,
        *,
        min_catalog_version: int = 0,
        replaces_version: int | None = None,
        origin: str = "",
        note: str = "",
        rules: pb.RollerRules | None = None,
    ) -> pb.PublishTablesResponse:
        """Publishes a pack's tables, sources and pools, given as a mapping or as JSON."""
        request = pb.PublishTablesRequest(
            tables_json=values.as_json(tables),
            min_catalog_version=min_catalog_version,
            replaces_version=replaces_version,
            origin=origin,
            note=note,
            rules=rules,
            request_id=calls.new_request_id(),
        )
        return self._call("PublishTables", request, pb.PublishTablesResponse)

    def list_players(self) -> Generator[str, None, None]:
        """Yields each player or receiver that has anything stored, once, in no particular order."""
        request = pb.ListPlayersRequest()
        for player in self._distinct_ids("ListPlayers", request, pb.ListPlayersResponse, "players"):
            yield player

    def audit_rolls(self, *, stuck_seconds: float = 60) -> list[pb.RollRecord]:
        """The rolls that are in doubt, or have been pending for this long, oldest first."""
        request = pb.AuditRollsRequest(stuck_seconds=stuck_seconds)
        found: dict[str, pb.RollRecord] = {}
        for page in self._pages("AuditRolls", request, pb.AuditRollsResponse):
            found.update((roll.id, roll) for roll in page.rolls)
        return sorted(found.values(), key=lambda roll: roll.recorded_at_ms)

    def export_player(self, player: str) -> Generator[str, None, None]:
        """Pity, once keys and the roll log as lines of JSON, for `import_player`. Usually there is one."""
        request = pb.ExportPlayerRequest(player=player)
        for page in self._pages("ExportPlayer", request, pb.ExportPlayerResponse):
            for part in page.parts_json:
                yield part

    def import_player(self, parts: Iterable[str], *, overwrite: bool = False) -> bool:
        """Stores an exported player. True means that it replaced what they had."""
        replaced = False
        for part in [parts] if isinstance(parts, str) else parts:
            request = pb.ImportPlayerRequest(
                part_json=part, overwrite=overwrite, request_id=calls.new_request_id()
            )
            replaced |= (self._call("ImportPlayer", request, pb.ImportPlayerResponse)).replaced
        return replaced

    def erase_player(self, player: str, *, request_id: str = "") -> bool:
        """Removes the player's pity and roll log. Returns whether there were any."""
        request = pb.ErasePlayerRequest(player=player, request_id=request_id or calls.new_request_id())
        return (self._call("ErasePlayer", request, pb.ErasePlayerResponse)).found

    def _concerns(self, sent: Any) -> str:
        return sent.player if isinstance(sent, pb.PickupRequest) else ""
