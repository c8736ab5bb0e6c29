"""Gameplay tags, such as Item.Weapon.Sword. They ignore case and match by whole segments."""

from collections.abc import Iterable


def has_tag(held: Iterable[str], wanted: str) -> bool:
    """Whether a tag is held, itself or by one below it: Enemy.Boss.Dragon satisfies Enemy.Boss."""
    prefix = f"{wanted}.".lower()
    return any(f"{tag}.".lower().startswith(prefix) for tag in held)


def has_any_tag(held: Iterable[str], wanted: Iterable[str]) -> bool:
    held = list(held)
    return any(has_tag(held, tag) for tag in wanted)
