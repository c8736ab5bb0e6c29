"""Gameplay tags, as both services' content uses them."""

from itertools import accumulate


def tag_and_above(tag: str) -> list[str]:
    """The tag and its ancestors. For Enemy.Boss.Dragon: itself, Enemy.Boss and Enemy."""
    return list(accumulate(tag.split("."), "{}.{}".format))[::-1]
