"""The JSON type of the console's answers, and the words for enum values in them."""

from typing import Any, TypeAlias

from haversack.errors import HaversackError

Json: TypeAlias = dict[str, Any]


def failure_json(error: HaversackError) -> Json:
    return {"reason": error.reason, "message": error.message}


def word_for(enum: Any, value: int) -> str:
    """Returns an enum value's name without its two-word prefix: "in_doubt" for ROLL_STATUS_IN_DOUBT."""
    return str(enum.Name(value)).lower().split("_", 2)[2] if value in enum.values() else "unknown"
