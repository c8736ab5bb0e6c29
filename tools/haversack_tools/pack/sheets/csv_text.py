"""Text in a CSV cell. An apostrophe before it stops a spreadsheet from running or converting it."""

import re

from haversack_tools.pack.sheets.spellings import is_date

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_A_VALUE = re.compile(r"true|false|[$€£(]?[.,]?\d[\d\s.,:/-]*(e[+-]?\d+|[%)$€£]|[ap]m)?", re.IGNORECASE)
# A spreadsheet shows these as they are written, and many games number their items.
_SHORT_INTEGER = re.compile(r"0|[1-9]\d{0,10}")


def csv_safe(text: str) -> str:
    return f"'{text}" if _would_change(text) else text


def unguarded(cell: str) -> str:
    """Undoes `csv_safe`."""
    return cell[1:] if cell.startswith("'") and _would_change(cell[1:]) else cell


def _would_change(text: str) -> bool:
    bare = text.strip()
    is_formula = text.startswith(_FORMULA_STARTS) or bare.startswith(_FORMULA_STARTS)
    return (
        is_formula or is_date(bare) or bool(_A_VALUE.fullmatch(bare) and not _SHORT_INTEGER.fullmatch(text))
    )
