"""What the services answer about the fixture's game, as JSON. Each answer is a list, oldest first."""

from google.protobuf.json_format import MessageToDict

OWNERS = ("ada", "bob", "eve", "cave", "smith")
JANUARY_2020 = {"since_ms": 1_577_836_800_000, "until_ms": 1_580_515_200_000}


def _plain(answers):
    return {name: list(map(MessageToDict, messages)) for name, messages in answers.items()}


def of_state(inventory, loot):
    """The part that an export holds too."""
    answers = {}
    for owner in OWNERS:
        snapshot = inventory.get(owner)
        answers[f"items of {owner}"] = sorted(snapshot.items, key=lambda item: item.id)
        answers[f"containers of {owner}"] = sorted(snapshot.containers, key=lambda container: container.id)
        answers[f"rolls of {owner}"] = list(loot.list_rolls(owner))[::-1]
    return _plain(answers) | {f"counters of {owner}": [loot.get_pity(owner)] for owner in OWNERS}


def of_ledger(inventory, loot):
    histories = {f"history of {owner}": list(inventory.history(owner))[::-1] for owner in (*OWNERS, "gone")}
    return _plain(
        histories
        | {
            "feed of events": inventory.feed(),
            "feed of rolls": loot.feed(),
            "catalogs": inventory.versions(),
            "tables": loot.versions(),
            "changes of counters": loot.pity_changes("ada"),
            "economy": inventory.economy("gold", **JANUARY_2020).days,
            "holders": inventory.holders("gold").holdings,
            "drop rates": loot.drop_rates(table="lucky_box", **JANUARY_2020).items,
        }
    )
