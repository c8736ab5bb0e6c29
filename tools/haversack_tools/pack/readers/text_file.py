"""Reads a file's bytes within the size limit, and its text in whichever encoding it was saved."""

import math
import re
import unicodedata
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from haversack_tools.pack.findings import Place, Report, Unreadable

MOST_BYTES = 16 * 1024 * 1024
EMPTY_FILE = "the file is empty; save or export it again, or delete it"

_NARROW = ["utf_8", "cp1252"]
# In these every ASCII character has a zero byte. Without one, other code pages would pass for UTF-16.
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Almost any bytes decode as Windows-1252. Past this score for garbled text, they are in another code page.
_MOST_CHAOS = 0.1
_SAVE_AS_UTF8 = "save it as UTF-8"


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Unreadable(Place(str(path)), f"cannot read the file: {error.strerror}") from None
    if len(data) > MOST_BYTES:
        raise Unreadable(Place(str(path)), f"the file is larger than the limit of {MOST_BYTES >> 20} MiB")
    return data


def read_text(path: Path, report: Report) -> str:
    """Returns a file's text with accents composed, so that an id is equal to itself on every system."""
    return unicodedata.normalize("NFC", decode_text(read_bytes(path), str(path), report))


def decode_text(data: bytes, file: str, report: Report) -> str:
    """Returns the text with plain line ends, or raises `Unreadable` with the cause."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Unreadable(Place(file), "this is a workbook, not text; save it with the ending .xlsx")
    text = re.sub(r"\r\r?\n|\r", "\n", _decode(data, file, report))
    if not text.strip():
        raise Unreadable(Place(file), EMPTY_FILE)
    if text.lstrip().startswith("```"):
        raise Unreadable(Place(file, 1), "remove the code fence (```) from around the content")
    if "\0" in text:
        place = Place(file, line_at(text, text.index("\0")))
        raise Unreadable(place, f"this line holds a NUL character; remove it, and {_SAVE_AS_UTF8}")
    return text


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _decode(data: bytes, file: str, report: Report) -> str:
    encodings = _NARROW + _WIDE if 0 in data else _NARROW
    # No threshold, or valid UTF-8 that is rich in symbols would be ruled out. No `# coding:` line counts.
    readings = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    reading = min(readings, key=_preference, default=None)
    if reading and reading.encoding != "cp1252":
        return str(reading)
    valid_start = data.decode(errors="replace").partition("\ufffd")[0]
    place = Place(file, line_at(valid_start, len(valid_start)))
    # Accents in the valid start are UTF-8, which Windows-1252 would garble.
    if not reading or reading.chaos > _MOST_CHAOS or not valid_start.isascii():
        cause = "the encoding is not UTF-8, UTF-16 or Windows-1252, or the text is damaged"
        raise Unreadable(place, f"{cause}; {_SAVE_AS_UTF8}")
    text = str(reading)
    example = next(word for word in re.split(r'[ \t\r\n,;"]', text) if not word.isascii())
    report.warn(place, f"read as Windows-1252; if {example[:40]!r} looks wrong, {_SAVE_AS_UTF8}")
    return text


def _preference(reading: CharsetMatch) -> tuple[bool, bool, bool]:
    """Ranks readings: those with lines and no NUL first, and among them UTF-8.

    The library ranks by likeness to prose, by which a short UTF-8 sheet can pass for Windows-1252.
    """
    text = str(reading)
    return "\n" not in text, "\0" in text, reading.encoding != "utf_8"
