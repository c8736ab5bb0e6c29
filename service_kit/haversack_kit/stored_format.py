"""The format number that everything stored or exported carries."""

from haversack.errors import NewerFormat

FORMAT = 2


def require_known_format(stored_format: int, what: str = "the data") -> None:
    if stored_format > FORMAT:
        raise NewerFormat(f"{what} is in format {stored_format}; this release reads up to {FORMAT}")
