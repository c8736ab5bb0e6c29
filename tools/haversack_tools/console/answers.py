"""What every answer to the page is made of."""

from typing import Any, TypeAlias

from haversack.errors import HaversackError

Json: TypeAlias = dict[str, Any]


def failure_json(error: HaversackError) -> Json:
    return {"reason": error.reason, "message": error.message}


def word_for(enum: Any, value: int) -> str:
    """ROLL_STATUS_IN_DOUBT is "in_doubt". Every enum drawn here has a name of two words."""
    return str(enum.Name(value)).lower().split("_", 2)[2] if value in enum.values() else "unknown"
