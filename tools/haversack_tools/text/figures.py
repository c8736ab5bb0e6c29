"""Odds as people read them."""

import math

from haversack_loot.odds import Modified, Outcome, Tagged
from haversack_loot.tables.context import Context
from haversack_loot.tables.fields import time_as_text

DIGITS = 4


def number(value: float, digits: int = DIGITS) -> str:
    """Formats a number to so many significant digits, with no exponent and no whole units lost."""
    if value == 0:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals > 0 else f"{value:,.0f}"


def percent(chance: float) -> str:
    """Formats a chance as a percentage. Only a certainty reads 100%."""
    text = number(100 * chance)
    return ">99.99%" if text == "100" and chance < 1 else f"{text}%"


def one_in(chance: float) -> str:
    if chance == 1:
        return "always"
    return f"1 in {number(1 / chance, 3)}" if chance > 1e-300 else "never"


def describe(context: Context) -> str:
    parts = [f"level {context.level}"]
    if context.tags:
        parts.append(f"tags {' '.join(context.tags)}")
    if context.quantity != 1:
        parts.append(f"quantity {context.quantity:g}")
    if context.luck:
        parts.append(f"luck {context.luck:g}")
    if context.guaranteed:
        parts.append("guaranteed")
    if context.time_ms:
        parts.append(f"at {time_as_text(context.time_ms // 1000 * 1000)}")
    return ", ".join(parts)


def label(outcome: Outcome) -> str:
    if isinstance(outcome, Modified):
        return f"{outcome.item} with {outcome.modifier}" if outcome.item else f"modifier {outcome.modifier}"
    return f"any {outcome.tag}" if isinstance(outcome, Tagged) else outcome


def estimate_notice(draws: int) -> str:
    return (
        f"An estimate from {draws:,} draws: there is no exact answer at a bearable cost. "
        "Items that never came up are missing."
    )
