"""Numbers, ranges, flags and lists as people and spreadsheets write them.

Each reader gives the one value that a text can mean, or raises `Misspelt` with the cause and the cure.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from haversack_tools.pack.findings import quoted

LONGEST_NUMBER = 64


class Misspelt(Exception):
    pass


class Ambiguous(Misspelt):
    pass


class Notation(NamedTuple):
    """The decimal and thousands separators that a sheet is known to use."""

    decimal: str = ""
    thousands: str = ""


UNKNOWN_NOTATION = Notation()
POINT = Notation(".", ",")
COMMA = Notation(",", ".")

_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([ '’_]\d{3})+([.,]\d+)?")
_PLAIN_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+")
_EXPONENT = r"([eE][+-]?\d{1,3})?"
_FORMS = {
    POINT: re.compile(rf"[+-]?([1-9]\d{{0,2}}(,\d{{3}})+(\.\d+)?|(\d+\.?\d*|\.\d+){_EXPONENT})", re.ASCII),
    COMMA: re.compile(rf"[+-]?([1-9]\d{{0,2}}(\.\d{{3}})+(,\d+)?|(\d+(,\d+)?){_EXPONENT})", re.ASCII),
}
_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1(\d\d?|\d{{4}})([ T]\d.*)?|\d\d?/\d\d?|\d\d?:\d\d(:\d\d)?"
    rf"|\d\d?[-/. ]+{_MONTH}([-/. ]+\d+)?|{_MONTH}[-/. ]+\d+|\d+[月월] ?\d+[日일]",
    re.IGNORECASE,
)
_END = r"([+-]?\d[\d.,' ]*?)"
_RANGE = re.compile(rf"{_END} *(?:-|–|—|~|\.\.\.?|to) *{_END}", re.IGNORECASE)
_BRACKETED = re.compile(r"[\[(] *([^,; ]+) *[,;] *([^,; ]+) *[\])]")
_FRACTION = re.compile(r"(\d[\d.,]*) *(?:/|in) *(\d[\d.,' ]*)", re.IGNORECASE)
_SIZE = re.compile(r"(\d+) *[x×*х] *(\d+)", re.IGNORECASE)
_FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "on", "x", "1", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0", "falsch", "faux", "falso"], False),
}


def _tidy(text: str) -> str:
    """Replaces full-width digits, no-break spaces and the typographic minus with plain ones."""
    if len(text) > LONGEST_NUMBER:
        raise Misspelt(f"{quoted(text)} is too long for a number")
    if text.isascii():
        return text.strip()
    plain = (c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in text)
    return "".join(plain).replace("−", "-").strip()


def _readings(text: str) -> dict[Notation, Decimal]:
    if _SPACED_THOUSANDS.fullmatch(text):
        value = Decimal(re.sub("[ '’_]", "", text).replace(",", "."))
        return {notation: value for notation in _FORMS if notation.thousands not in text}
    return {
        notation: Decimal(text.replace(notation.thousands, "").replace(notation.decimal, "."))
        for notation, form in _FORMS.items()
        if form.fullmatch(text)
    }


def notation_of(texts: Iterable[tuple[str, bool]], otherwise: Notation) -> Notation:
    """The notation that all the numbers agree on, which decides what 1,250 means.

    Each text comes with whether it must be a whole number.
    """
    readings = (
        [mark for mark, value in _readings(_tidy(text).rstrip("% ")).items() if not whole or _is_whole(value)]
        for text, whole in texts
        if ("." in text or "," in text) and len(text) <= LONGEST_NUMBER
    )
    proven = {each[0] for each in readings if len(each) == 1}
    if len(proven) > 1:
        return UNKNOWN_NOTATION
    return proven.pop() if proven else otherwise


def number(text: str, notation: Notation = UNKNOWN_NOTATION, *, whole: bool = False) -> int | float:
    """Reads a number such as 12, 0.5, 0,5, 1 250 or 80%."""
    digits = _tidy(text)
    if digits.isascii() and digits.isdigit():
        return int(digits)
    if notation.decimal == "." and not whole and _PLAIN_FRACTION.fullmatch(digits):
        return float(digits)
    percent = digits.endswith("%") and not whole
    readings = _readings(digits[:-1].rstrip() if percent else digits)
    if not readings:
        raise _not_a("a whole number" if whole else "a number", text)
    value = _choose_reading(text, readings, notation, whole)
    value = value / 100 if percent else value
    if not math.isfinite(value):
        raise Misspelt(f"{quoted(text)} is too large")
    if whole and not _is_whole(value):
        raise _not_a("a whole number", text)
    return int(value) if whole or value.as_tuple().exponent == 0 else float(value)


def _is_whole(value: Decimal) -> bool:
    return value == value.to_integral_value()


def _choose_reading(text: str, readings: dict[Notation, Decimal], notation: Notation, whole: bool) -> Decimal:
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if notation in readings:
        return readings[notation]
    if notation.decimal == "." and ("," if whole else ".") in text:
        return readings[POINT]
    if whole and len(possible := list(filter(_is_whole, readings.values()))) == 1:
        return possible[0]
    small, large = (f"{value.normalize():f}" for value in sorted(readings.values(), key=abs))
    plain_small = f"{small}0" if len(small.partition(".")[2]) == 3 else small
    raise Ambiguous(f"{quoted(text)} could mean {small} or {large}; write {plain_small} or {large}")


def is_fraction(text: str) -> bool:
    return len(text) <= LONGEST_NUMBER and bool(_FRACTION.fullmatch(_tidy(text)))


def chance(text: str, notation: Notation) -> int | float:
    """Reads a chance such as 0.8, 80%, 1/128 or 1 in 50."""
    if not (match := _FRACTION.fullmatch(_tidy(text))):
        return number(text, notation)
    # Nobody writes 1 in 1,000 for 1 in 1.
    has_thousands = re.fullmatch(r"[1-9]\d{0,2}((,\d{3})+|(\.000)+)", match[2])
    tries = int(re.sub(r"\D", "", match[2])) if has_thousands else number(match[2], notation)
    if (hits := number(match[1], notation)) > tries or not tries:
        raise Misspelt(f"{quoted(text)} is no chance from 0 to 1")
    return hits / tries


def range_ends(text: str) -> tuple[str, str] | None:
    """The ends of 1-3, -2..2, 1 to 3 or [1, 3]. None if it is no range."""
    if len(text) > LONGEST_NUMBER:
        return None
    match = _RANGE.fullmatch(tidy := _tidy(text)) or _BRACKETED.fullmatch(tidy)
    return (match[1], match[2]) if match and not _DATE.fullmatch(tidy) else None


def size_sides(text: str) -> tuple[str, str]:
    """The width and height of 2x3 or [2, 3]."""
    match = _SIZE.fullmatch(tidy := _tidy(text)) or _BRACKETED.fullmatch(tidy)
    if not match:
        raise _not_a("a size such as 2x3", text)
    return match[1], match[2]


def flag(text: str) -> bool:
    word = unicodedata.normalize("NFKC", text).strip().casefold()
    if word not in _FLAGS:
        raise _not_a("true or false", text)
    return _FLAGS[word]


def words(text: str) -> list[str]:
    """Splits a cell into a list, at commas, semicolons, bars or line breaks."""
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    return [word for part in re.split(r"[,;|\n]", inner) if (word := part.strip().strip('"'))]


def guess(text: str, notation: Notation) -> str | int | float | bool:
    """Reads a cell of the game's own data, whose type is unknown. Codes such as 007 and 12E3 stay text."""
    if text.casefold() in ("true", "false"):
        return flag(text)
    if re.match(r"[+-]?0\d|\+|\d+[eE]\d+$|\d+_", text):
        return text
    try:
        return number(text, notation)
    except Ambiguous:
        raise
    except Misspelt:
        return text


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.strip()))


def date_for_a_range(text: str) -> Misspelt:
    return Misspelt(
        f"{quoted(text)} is a date or a time, which is what a spreadsheet makes of 1-3 or 1/50; "
        "format the column as text and type it again, or write 1..3 or 1 in 50"
    )


def _not_a(expected: str, text: str) -> Misspelt:
    return date_for_a_range(text) if is_date(text) else Misspelt(f"expected {expected}, not {quoted(text)}")
