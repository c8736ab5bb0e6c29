"""Where a Markov chain spends its time in the long run."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

from haversack_loot.odds.budget import Budget, TooLarge

State = TypeVar("State", bound=Hashable)


def stationary(
    moves: dict[State, dict[State, float]], order: Iterable[State], budget: Budget
) -> dict[State, float]:
    """Solves a chain by removing its states in `order`, and uses `moves` up. It must have one closed class.

    This is the method of Grassmann, Taksar and Heyman. It never subtracts, so it loses no precision,
    and its cost depends on the order: states with few ways in should go first.
    """
    ways_in: defaultdict[State, dict[State, None]] = defaultdict(dict)
    for state, targets in moves.items():
        for target in targets:
            ways_in[target][state] = None

    removed: list[tuple[State, dict[State, float]]] = []
    visits: dict[State, float] = {}
    for state in order:
        onward = moves.pop(state)
        onward.pop(state, None)
        leaving = sum(onward.values())
        if not leaving:
            if visits:
                raise TooLarge  # The long run depends on how it began.
            visits[state] = 1  # All that remains leads here, and is never seen again.
            continue
        inflow = {
            source: moves[source].pop(state) / leaving for source in ways_in.pop(state, ()) if source in moves
        }
        budget.spend(len(inflow) * len(onward))
        for source, share in inflow.items():
            shortcuts = moves[source]
            for target, chance in onward.items():
                shortcuts[target] = shortcuts.get(target, 0) + share * chance
                ways_in[target][source] = None
        removed.append((state, inflow))

    for state, inflow in reversed(removed):
        visits[state] = sum(visits.get(source, 0) * share for source, share in inflow.items())
    total = sum(visits.values())
    return {state: count / total for state, count in visits.items() if count}
