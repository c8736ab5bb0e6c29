"""The JSON type of the console's answers."""

from typing import Any, TypeAlias

from haversack.errors import HaversackError

Json: TypeAlias = dict[str, Any]


def failure_json(error: HaversackError) -> Json:
    return {"reason": error.reason, "message": error.message}
