"""Gameplay tags, such as Item.Weapon.Sword. They ignore case and match by whole segments."""

from collections.abc import Iterable


def has_tag(held: Iterable[str], wanted: str) -> bool:
    """Holding Enemy.Boss.Dragon satisfies Enemy.Boss, but not the reverse."""
    prefix = f"{wanted}.".lower()
    return any(f"{tag}.".lower().startswith(prefix) for tag in held)


def has_any_tag(held: Iterable[str], wanted: Iterable[str]) -> bool:
    held = list(held)
    return any(has_tag(held, tag) for tag in wanted)
