"""Reads a file's bytes within the size limit, and its text in whichever encoding it was saved."""

import codecs
import re
import unicodedata
from pathlib import Path

from haversack_tools.pack.findings import Place, Report, Unreadable

MOST_BYTES = 16 * 1024 * 1024

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_SAVE_AS_UTF8 = "save it as UTF-8"
# Western words have an accent here and there. Runs of them, or a sign inside a word, mean another code page.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0]{4}|[ÂÃ][^\x00-\x7f\w]|[ƒ‚„†‡ˆ‰‹›¤¦¨¯³¹¸](?=[^\W\d])|[\ufffd]")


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
    """With plain line ends, and with accents composed, so that an id is equal to itself on every system."""
    return unicodedata.normalize("NFC", decode_text(read_bytes(path), str(path), report))


def decode_text(data: bytes, file: str, report: Report) -> str:
    """From whichever encoding it was saved in, with plain line ends."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Unreadable(Place(file), "this is a workbook, not text; save it with the ending .xlsx")
    text = re.sub(r"\r\r?\n|\r", "\n", _decode(data, file, report))
    if not text.strip():
        raise Unreadable(Place(file), "the file is empty; save or export it again, or delete it")
    if text.lstrip().startswith("```"):
        raise Unreadable(Place(file, 1), "remove the code fence (```) from around the content")
    if "\0" in text:
        place = Place(file, line_at(text, text.index("\0")))
        raise Unreadable(place, f"this line holds a NUL character; remove it, and {_SAVE_AS_UTF8}")
    return text


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _decode(data: bytes, file: str, report: Report) -> str:
    encoding = _evident_encoding(data)
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        place = Place(file, data.count(b"\n", 0, error.start) + 1)
    if encoding:
        raise Unreadable(place, f"the text is damaged: it starts as {encoding.upper()} and does not go on so")
    text = data.decode("cp1252", errors="replace")
    if _NOT_WESTERN.search(text):
        raise Unreadable(place, f"the encoding is not UTF-8, UTF-16 or Windows-1252; {_SAVE_AS_UTF8}")
    example = next(word for word in re.split(r'[ \t\r\n,;"]', text) if not word.isascii())
    report.warn(place, f"read as Windows-1252; if {example[:40]!r} looks wrong, {_SAVE_AS_UTF8}")
    return text


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    if re.match(rb"([^\0]\0){2}", data):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(\0[^\0]){2}", data) else None
