"""The failure of a command that is given a name which nothing has."""

from collections.abc import Iterable

from haversack_tools.pack.findings import did_you_mean
from haversack_tools.text.terminal import CommandFailed


def unknown(kind: str, name: str, known: Iterable[str]) -> CommandFailed:
    return CommandFailed(f"there is no {kind} {name!r}{did_you_mean(name, known)}")
