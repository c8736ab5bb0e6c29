"""Logs as one JSON object a line, so that no user's text can forge an entry."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from haversack import limits
from haversack.calls import trace_id

_STANDARD_FIELDS = set(vars(logging.makeLogRecord({}))) | {"message", "asctime", "taskName"}


class Traced:
    """Lines written inside it, and calls made, carry this request id."""

    def __init__(self, request_id: str) -> None:
        self._request_id = request_id

    def __enter__(self) -> None:
        self._before = trace_id.set(self._request_id)

    def __exit__(self, *_: object) -> None:
        trace_id.reset(self._before)


def request_id_of(request: Any, header: str) -> str:
    """What the log calls a request, or one entry of a batch."""
    chosen = getattr(request, "trace_id", "") or header or getattr(request, "request_id", "")
    return chosen[: limits.ID_CHARACTERS]


def about_entry(entry: Any) -> Traced:
    """A context in which log lines carry the request id of one entry of the current batch."""
    return Traced(request_id_of(entry, trace_id.get()))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS},
        }
        if request_id := trace_id.get():
            entry.setdefault("request_id", request_id)
        if record.exc_info and record.exc_info[1]:
            entry["error"] = _describe(record.exc_info[1])
        return json.dumps(entry, default=str)


def _describe(error: BaseException) -> str:
    """The exception and the line that raised it."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" ({trace.tb_frame.f_globals.get('__name__')}:{trace.tb_lineno})" if trace else ""
    return f"{type(error).__name__}: {error}{place}"


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Only our own loggers go below warnings: a library's debug lines can quote commands, passwords included.
    logging.basicConfig(
        level=max(logging.WARNING, logging.getLevelName(level.upper())), handlers=[handler], force=True
    )
    for package in ("haversack", "haversack_kit", "haversack_inventory", "haversack_loot"):
        logging.getLogger(package).setLevel(level.upper())
    logging.captureWarnings(True)
