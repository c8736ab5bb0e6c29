"""A bound on the work of an exact answer."""

STEPS = 3_000_000  # About a second.


class TooLarge(Exception):
    """There is no exact answer at a bearable cost."""


class Budget:
    def __init__(self) -> None:
        self._left = STEPS

    def spend(self, steps: int) -> None:
        """Call it before the work."""
        self._left -= steps
        if self._left < 0:
            raise TooLarge
