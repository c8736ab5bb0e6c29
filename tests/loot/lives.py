"""Ends owners, and finds what the loot service still has of them."""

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


def wait_for_the_log_to_go(game, owner):
    wait_until(lambda: not game.keys_with(f"{{{owner}}}:once:") + game.keys_with(f"{{{owner}}}:log"))


def wait_for_a_review(game, forgetful):
    """A chest that goes now is reviewed after all that were filled before it."""
    chest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(chest, table="wish", once_key="open")
    let_expire(game, chest)
    wait_until(lambda: not traces(game, chest))
