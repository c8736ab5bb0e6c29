"""One method for each call of loot.proto."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from functools import partial

from haversack import errors, limits
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.state_pb2 import Item
from haversack_kit import checks
from haversack_kit.server import batches
from haversack_kit.server.auth import Role, WrongRole, caller_role, needs
from haversack_kit.server.handlers import may_answer_at_length
from haversack_loot import messages, orders, pickups
from haversack_loot.admin import listing
from haversack_loot.admin.backup import Backup
from haversack_loot.delivery.deliverer import Deliverer
from haversack_loot.delivery.doubts import Doubts
from haversack_loot.delivery.flow import Done, Flow
from haversack_loot.heavy_work import odds_in_turn, rolling_turn
from haversack_loot.ledger.log import WholeLog
from haversack_loot.odds import tagger
from haversack_loot.settings import LootSettings
from haversack_loot.storage.log import StoredRoll
from haversack_loot.storage.stores import Stores
from haversack_loot.tables.counters import BOX, changes_for, moves_for, under_new_names, without_lapsed
from haversack_loot.tables.roller import new_seed
from haversack_loot.tables.ruleset import Ruleset
from haversack_loot.versions import Content

DEFAULT_STUCK_MS = 60_000


class LootServicer:
    def __init__(
        self,
        stores: Stores,
        log: WholeLog,
        content: Content,
        deliverer: Deliverer,
        doubts: Doubts,
        inventory: AsyncInventory,
        settings: LootSettings,
    ) -> None:
        self._content = content
        self._deliverer = deliverer
        self._stores = stores
        self._inventory = inventory
        self._log = log
        self._flow = Flow(settings, content, stores, log, deliverer, inventory)
        self._doubts = doubts
        self._backup = Backup(stores, log, inventory, settings)

    @needs(Role.READER)
    async def roll(self, request: pb.RollRequest) -> pb.RollResponse:
        subject = messages.read_subject(request.origin, request.context)
        draws, counters = messages.read_draws(request.draws), messages.read_counters(request.pity, "pity")
        edition, plan = await self._content.plan(subject, request.tables_version)
        plan = edition.ruleset.at_time(plan, self._stores.log.now_ms())
        worst_case = edition.specs(await self._content.stack_limits()).worst_case(plan, draws)
        worst_case.refuse_excess()
        seed = request.seed if request.HasField("seed") else new_seed()
        async with rolling_turn(worst_case):
            results, after = messages.roll_results(edition.ruleset, plan, seed, counters, draws)
        return pb.RollResponse(
            results=results,
            seed=seed,
            tables_version=edition.number,
            pity=after,
            time_ms=plan.context.time_ms,
        )

    @needs(Role.GAME)
    async def drop(self, request: pb.DropRequest) -> pb.DropResponse:
        response = pb.DropResponse()
        _describe_drop(await self._flow.run(orders.drop_order(request)), response)
        return response

    @needs(Role.GAME)
    async def batch_drop(self, request: pb.BatchDropRequest) -> pb.BatchDropResponse:
        response = pb.BatchDropResponse()
        await batches.answer_each("BatchDrop", request, response, self._drop_together)
        return response

    async def _drop_together(self, entries: Sequence[batches.Entry]) -> list[batches.Progress]:
        progress: list[batches.Progress] = [None] * len(entries)
        checked: dict[int, orders.Order] = {}
        for place, entry in enumerate(entries):
            try:
                checked[place] = orders.drop_order(entry.request)
            except errors.Refused as refusal:
                progress[place] = refusal
        for place, reached in zip(checked, await self._flow.run_together([*checked.values()]), strict=True):
            if isinstance(reached, Done):
                _describe_drop(reached, entries[place].result.drop)
            elif isinstance(reached, Exception):
                progress[place] = reached
            else:
                progress[place] = partial(_finish_drop, reached, entries[place].result.drop)
        return progress

    @needs(Role.GAME)
    async def spawn(self, request: pb.SpawnRequest) -> pb.SpawnResponse:
        done = await self._flow.run(orders.spawn_order(request))
        return pb.SpawnResponse(drops=_landed(done), roll=done.rolls[0].roll, replayed=done.replayed)

    @needs(Role.GAME)
    async def pickup(self, request: pb.PickupRequest) -> pb.PickupResponse:
        return await pickups.pick_up(self._inventory, request)

    @needs(Role.GAME)
    async def batch_pickup(self, request: pb.BatchPickupRequest) -> pb.BatchPickupResponse:
        each = checks.at_most(request.pickups, "pickups", limits.TRANSACTIONS_IN_BATCH)
        return await pickups.pick_up_each(self._inventory, each)

    @needs(Role.GAME)
    async def grant(self, request: pb.GrantRequest) -> pb.GrantResponse:
        done = await self._flow.run(orders.grant_order(request))
        (stored,) = done.rolls
        return pb.GrantResponse(roll=stored.roll, outcome=stored.answer, replayed=done.replayed)

    @needs(Role.READER)
    @may_answer_at_length
    async def get_odds(self, request: pb.GetOddsRequest) -> pb.GetOddsResponse:
        subject = messages.read_subject(request.origin, request.context)
        tags, time_ms = (
            checks.tags(request.item_tags, "item_tags"),
            subject.context.time_ms or self._stores.log.now_ms(),
        )
        counters, latest = await self._counters_of(request.player) if request.player else (None, None)
        edition, plan = await self._content.plan(subject, request.tables_version)
        if counters and latest:
            moves = moves_for(edition.ruleset.needs(plan).counter_names, counters, latest.counter_renames)
            counters = without_lapsed(under_new_names(counters, moves), edition.ruleset.limits, time_ms)
        plan, items = edition.ruleset.at_time(plan, time_ms), await self._content.stack_limits()
        edition.specs(items).worst_case(plan, 1).refuse_excess()
        odds = await odds_in_turn(edition.ruleset, plan, counters, tagger(tags, items.tags))
        response = messages.odds_response(edition.ruleset, plan, odds, counters, tags)
        response.tables_version, response.time_ms = edition.number, time_ms
        return response

    @needs(Role.READER)
    @may_answer_at_length
    async def list_rolls(self, request: pb.ListRollsRequest) -> pb.ListRollsResponse:
        owner = checks.identifier(request.owner, "owner")
        size = checks.page_size(request.page_size)
        if request.kind not in pb.RollKind.values():
            raise errors.InvalidRequest(f"kind has no value {request.kind}")
        until_ms = checks.integer(request.until_ms, "until_ms", 0, 2**53)
        return await self._log.page(owner, request.kind, size, request.page_token, until_ms)

    @needs(Role.READER)
    @may_answer_at_length
    async def get_roll(self, request: pb.GetRollRequest) -> pb.GetRollResponse:
        return pb.GetRollResponse(roll=(await self._logged(request)).public)

    @needs(Role.SUPPORT)
    async def settle_roll(self, request: pb.SettleRollRequest) -> pb.SettleRollResponse:
        if request.action not in pb.SettleAction.values():
            raise errors.InvalidRequest(f"action has no value {request.action}")
        note = checks.text(request.note, "note", limits.NOTE_CHARACTERS)
        return await self._doubts.settle(await self._logged(request), request.action, note)

    @needs(Role.READER)
    async def get_pity(self, request: pb.GetPityRequest) -> pb.GetPityResponse:
        stored, ruleset = await self._counters_of(request.player)
        return pb.GetPityResponse(counters=_as_shown(stored, ruleset, self._stores.log.now_ms()))

    @needs(Role.SUPPORT, Role.GAME)
    async def set_pity(self, request: pb.SetPityRequest) -> pb.SetPityResponse:
        if caller_role.get() is Role.GAME:
            _require_refill(request.counters)
        player = checks.identifier(request.player, "player")
        request_id = checks.identifier(request.request_id, "request_id")
        note = checks.text(request.note, "note", limits.NOTE_CHARACTERS)
        ruleset, now_ms = (await self._content.edition(0)).ruleset, self._stores.log.now_ms()
        renames, asked = ruleset.counter_renames, messages.read_counters(request.counters, "counters")
        changes = changes_for(under_new_names(asked, renames), ruleset.limits, now_ms)
        changes |= {earlier: 0 for earlier, now in renames.items() if now in changes}
        counters = await self._deliverer.unblocked(
            player, lambda: self._stores.pity.set(player, changes, request_id, asked=asked, note=note)
        )
        return pb.SetPityResponse(counters=_as_shown(counters, ruleset, now_ms))

    @needs(Role.READER)
    @may_answer_at_length
    async def get_tables(self, request: pb.GetTablesRequest) -> pb.GetTablesResponse:
        return await self._content.get_tables(request.version)

    @needs(Role.READER)
    def read_tables_versions(self, request: pb.ReadTablesVersionsRequest) -> AsyncGenerator[bytes, None]:
        return self._content.versions.feed(request.range, pb.ReadTablesVersionsResponse)

    @needs(Role.ADMIN)
    async def publish_tables(self, request: pb.PublishTablesRequest) -> pb.PublishTablesResponse:
        return await self._content.publish(request)

    @needs(Role.READER)
    async def list_players(self, request: pb.ListPlayersRequest) -> pb.ListPlayersResponse:
        players, next_token = await self._stores.scans.players(request.page_token)
        return pb.ListPlayersResponse(players=players, next_page_token=next_token)

    @needs(Role.READER)
    async def audit_rolls(self, request: pb.AuditRollsRequest) -> pb.AuditRollsResponse:
        stuck_ms = checks.milliseconds(request.stuck_seconds, "stuck_seconds") or DEFAULT_STUCK_MS
        rolls, next_token = await listing.troubled_rolls(self._stores, stuck_ms, request.page_token)
        return pb.AuditRollsResponse(rolls=rolls, next_page_token=next_token)

    @needs(Role.ADMIN)
    @may_answer_at_length
    async def export_player(self, request: pb.ExportPlayerRequest) -> pb.ExportPlayerResponse:
        player = checks.identifier(request.player, "player")
        parts, next_token = await self._backup.export(player, request.page_token)
        return pb.ExportPlayerResponse(parts_json=parts, next_page_token=next_token)

    @needs(Role.ADMIN)
    async def import_player(self, request: pb.ImportPlayerRequest) -> pb.ImportPlayerResponse:
        request_id = checks.identifier(request.request_id, "request_id")
        replaced = await self._backup.import_part(request.part_json, request_id, overwrite=request.overwrite)
        return pb.ImportPlayerResponse(replaced=replaced)

    @needs(Role.ADMIN)
    async def erase_player(self, request: pb.ErasePlayerRequest) -> pb.ErasePlayerResponse:
        request_id = request.request_id and checks.identifier(request.request_id, "request_id")
        found = await self._stores.archive.erase(checks.identifier(request.player, "player"), request_id)
        return pb.ErasePlayerResponse(found=found)

    async def _logged(self, request: pb.GetRollRequest | pb.SettleRollRequest) -> StoredRoll:
        owner = checks.identifier(request.owner, "owner")
        return await self._log.get(owner, checks.identifier(request.roll_id, "roll_id"))

    async def _counters_of(self, player: str) -> tuple[dict[str, int], Ruleset]:
        """Returns the stored counters, and the latest tables, which know every name among them."""
        checks.identifier(player, "player")
        stored = await self._deliverer.unblocked(player, lambda: self._stores.pity.read(player))
        return stored, (await self._content.edition(0)).ruleset


def _as_shown(stored: Mapping[str, int], ruleset: Ruleset, time_ms: int) -> dict[str, int]:
    return without_lapsed(under_new_names(stored, ruleset.counter_renames), ruleset.limits, time_ms)


async def _finish_drop(rest: Callable[[], Awaitable[Done]], response: pb.DropResponse) -> None:
    _describe_drop(await rest(), response)


def _describe_drop(done: Done, response: pb.DropResponse) -> None:
    response.replayed = done.replayed
    for stored in done.rolls:
        response.rolls.add().CopyFrom(stored.roll)
    for item in _landed(done):
        response.drops.add().CopyFrom(item)


def _landed(done: Done) -> list[Item]:
    """Returns the new stacks, without what is inside them."""
    added = [item for stored in done.rolls if stored.answer for item in stored.answer.delta.added]
    return [item for item in added if not item.position.container.startswith("@")]


def _require_refill(counters: Mapping[str, int]) -> None:
    """Filling a box again is a part of play. Any other change to a counter is support's."""
    if not counters or any(count or not name.startswith(BOX) for name, count in counters.items()):
        raise WrongRole("this call needs the support role: the token has game, which only fills boxes again")
