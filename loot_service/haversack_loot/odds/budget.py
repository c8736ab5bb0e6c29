"""A bound on the work of an answer."""

from threading import Event

STEPS = 3_000_000  # About a second.
QUICK_STEPS = 30_000


class TooLarge(Exception):
    """There is no exact answer at a bearable cost."""


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


class Budget:
    """Counts the steps of a computation against a limit. Another thread may set `stop` to end it."""

    def __init__(self, steps: int, stop: Event | None = None) -> None:
        self._left = steps
        self._stop = stop

    def require(self, steps: int) -> None:
        """Raises `TooLarge` unless so many steps are left, or `Abandoned` once stopped. It spends none."""
        if self._stop and self._stop.is_set():
            raise Abandoned
        if steps > self._left:
            raise TooLarge

    def spend(self, steps: int) -> None:
        """Takes steps from the budget, or raises as `require` does. Call it before the work."""
        self.require(steps)
        self._left -= steps
