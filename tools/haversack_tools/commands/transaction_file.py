"""Reads a transaction that a person wrote as proto JSON."""

import json
import re
import sys
from pathlib import Path

from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, FieldDescriptor

from haversack.v1.inventory_pb2 import Transaction
from haversack_tools.pack.findings import Report, Unreadable, did_you_mean, quoted
from haversack_tools.pack.readers.json_file import read_json
from haversack_tools.pack.readers.text_file import MOST_BYTES, decode_text, read_bytes
from haversack_tools.text.terminal import CommandFailed, err

STANDARD_INPUT = "standard input"

_INTEGERS = (
    FieldDescriptor.CPPTYPE_INT32,
    FieldDescriptor.CPPTYPE_INT64,
    FieldDescriptor.CPPTYPE_UINT32,
    FieldDescriptor.CPPTYPE_UINT64,
)


def read_transaction(path: Path) -> Transaction:
    """Reads a transaction, bare or as {"transaction": …}, from a file or from "-", standard input."""
    name = STANDARD_INPUT if path == Path("-") else str(path)
    report = Report()
    try:
        text = decode_text(_standard_input() if path == Path("-") else read_bytes(path), name, report)
        read_json(text, name, report)  # For its messages, which name the line, and for repeated keys.
    except Unreadable as problem:
        raise CommandFailed(f"{problem.place}: {problem}") from None
    for finding in report.findings:
        if finding.severity == "error":
            raise CommandFailed(f"{finding.place}: {finding.message}")
        err.print(str(finding))

    document = json.loads(text)
    if isinstance(document, dict) and list(document) == ["transaction"]:
        document = document["transaction"]
    if not isinstance(document, dict):
        raise CommandFailed(f'{name}: expected one transaction: {{"owner": "...", "operations": [...]}}')
    try:
        _check_form(document, Transaction.DESCRIPTOR, "Transaction")
        return json_format.ParseDict(document, Transaction())
    except json_format.ParseError as error:
        cause = re.sub(r"Failed to parse \w+ field: ", "", str(error)).rstrip(".")
        raise CommandFailed(f"{name}: {cause}") from None


def _standard_input() -> bytes:
    if sys.stdin.isatty():
        err.print("Reading a transaction from the terminal; end it with Ctrl-D.")
    data = sys.stdin.buffer.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise CommandFailed(f"{STANDARD_INPUT} is larger than the limit of {MOST_BYTES >> 20} MiB")
    if not data.strip():
        raise CommandFailed(f"{STANDARD_INPUT} is empty; pipe a transaction in, or name a file")
    return data


def _check_form(value: object, message: Descriptor, where: str) -> None:
    """Raises `ParseError` for mistakes that protobuf's parser lets through.

    It reads [] as an empty message, and lets one spelling of a field hide the other.
    """
    if not isinstance(value, dict):
        raise json_format.ParseError(f"expected an object in braces at {where}")
    fields = {name: field for field in message.fields for name in (field.json_name, field.name)}
    for name, inner in value.items():
        if (field := fields.get(name)) is None:
            known = [each.json_name for each in message.fields]
            hint = did_you_mean(name, known) or f"; it has {', '.join(known) or 'none'}"
            raise json_format.ParseError(f"{where} has no field {quoted(name)}{hint}")
        if name != field.json_name and field.json_name in value:
            raise json_format.ParseError(f"{where} has both {field.json_name!r} and {name!r}")
        _check_field(inner, field, f"{where}.{name}")


def _check_field(value: object, field: FieldDescriptor, where: str) -> None:
    if value is None and field.has_presence:
        # Null reads as absent, and a lot without a count is all that there is.
        raise json_format.ParseError(f"{where} is null; give it a value, or leave it out")
    if field.cpp_type in _INTEGERS and isinstance(value, str) and not re.fullmatch("-?[0-9]+", value):
        raise json_format.ParseError(f"expected a whole number at {where}, not {quoted(value)}")
    if (message := field.message_type) is None:
        return
    if not field.is_repeated:
        _check_form(value, message, where)
    elif isinstance(value, dict) and message.GetOptions().map_entry:
        for key, each in value.items():
            _check_field(each, message.fields_by_name["value"], f"{where}[{quoted(key)}]")
    elif isinstance(value, list):
        for index, each in enumerate(value):
            _check_form(each, message, f"{where}[{index}]")
