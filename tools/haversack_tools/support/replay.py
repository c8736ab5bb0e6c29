"""Rolls a logged roll again, from its seed and its version of the tables."""

from typing import NamedTuple

from haversack.v1 import loot_pb2 as pb
from haversack_loot.messages import read_draws, read_subject, roll_results
from haversack_loot.tables.ruleset import Ruleset
from haversack_loot.tables.schema import Tables


class Replay(NamedTuple):
    results: list[pb.LootResult]
    matches: bool
    """The results, and a player's counters afterwards, equal the log's."""


def ruleset_from(published: pb.GetTablesResponse) -> Ruleset:
    return Ruleset(Tables.model_validate_json(published.tables_json), published.rules.stackable)


def roll_again(roll: pb.RollRecord, ruleset: Ruleset) -> Replay:
    """Repeats a logged roll, which must show its seed, and compares the results with the log's."""
    plan = ruleset.plan(*read_subject(roll.origin, roll.context))
    results, after = roll_results(ruleset, plan, roll.seed, roll.pity_before, read_draws(roll.draws))
    return Replay(
        results, results == list(roll.results) and (not roll.player or after == dict(roll.pity_after))
    )
