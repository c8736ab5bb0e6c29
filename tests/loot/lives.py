"""Ends owners, and finds what the loot service still has of them."""

import json
import re

from haversack import ops
from tests.helpers.waiting import wait_until

LONG = 3600
BRIEF_LOG = {"drop_log_seconds": 0.5, "grant_log_seconds": 0.5, "receipt_seconds": 0.5, "sweep_seconds": 0.1}


def let_expire(game, owner):
    outcome = game.inventory.apply(owner, ops.set_lifetime(0.001))
    game.deployment.wait_for_clock(outcome.delta.info.expires_at_ms)


def traces(game, owner):
    """The loot service's keys that are named for the owner, or list it."""
    sets = [key for key in game.keys_with("") if game.deployment.redis.type(key) == b"zset"]
    return game.keys_with(owner) + [
        key
        for key in sets
        if any(owner.encode() in each for each in game.deployment.redis.zrange(key, 0, -1))
    ]


def once_keys_of(game, owner):
    """The shared once keys in the inventory service, as (scope, key), each with its expiry or None."""
    stored = json.loads(game.inventory.export_owner(owner))["once_keys"]
    found = {re.fullmatch(r"\{(.+)\}(.+)\{.+\}", name): expiry for name, expiry in stored.items()}
    return {match.groups(): expiry for match, expiry in found.items() if match}


def forget_receipts(game, owner):
    """Removes the owner's receipts at once, as their expiry would in the end."""
    game.deployment.redis.delete(
        *game.keys_with(f"{{{owner}}}:once:"), *game.keys_with(f"{{{owner}}}:receipt:")
    )


def has_pity(game, owner):
    return any(key.endswith(":pity") for key in traces(game, owner))


def wait_for_the_log_to_go(game, owner):
    wait_until(lambda: not game.keys_with(f"{{{owner}}}:once:") + game.keys_with(f"{{{owner}}}:log"))


def wait_for_a_review(game, forgetful):
    """A chest that goes now is reviewed after all that were filled before it."""
    chest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(chest, table="wish", once_key="open")
    assert has_pity(game, chest)
    let_expire(game, chest)
    wait_until(lambda: not traces(game, chest))
