"""A bound on the work of an exact answer."""

STEPS = 3_000_000  # About a second.


class TooLarge(Exception):
    """There is no exact answer at a bearable cost."""


class Budget:
    def __init__(self) -> None:
        self._left = STEPS

    def require(self, steps: int) -> None:
        """Gives up at once on work that is known to be too much."""
        if steps > self._left:
            raise TooLarge

    def spend(self, steps: int) -> None:
        """Call it before the work."""
        self.require(steps)
        self._left -= steps
