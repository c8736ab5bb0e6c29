"""One exception for each reason in errors.proto. The services raise them and the SDK raises them again."""

import typing
from typing import ClassVar

from haversack.v1 import errors_pb2

if typing.TYPE_CHECKING:
    from grpc import StatusCode

REASON_KEY = "haversack-reason"
OPERATION_KEY = "haversack-operation"
REVISION_KEY = "haversack-revision"

_BY_REASON: dict[str, type["HaversackError"]] = {}


class _Status:
    """Reads as a gRPC status code. Checking content raises these errors too, and needs no grpcio."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, error: object, kind: object = None) -> "StatusCode":
        from grpc import StatusCode

        return StatusCode[self._name]


class HaversackError(Exception):
    """A call did not succeed."""

    code = _Status("UNKNOWN")
    reason: ClassVar[str] = "UNSPECIFIED"

    def __init__(self, message: str, *, operation: int | None = None, revision: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.operation = operation
        """The index of the operation that failed, if one did."""
        self.revision = revision
        """The owner's current revision, or 0."""
        self.request_id = ""
        """The id that the SDK sent. After `Unavailable`, repeat the call with it."""

    def __init_subclass__(cls) -> None:
        if "reason" in vars(cls):
            _BY_REASON[cls.reason] = cls

    def to_refusal(self) -> errors_pb2.Refusal:
        return errors_pb2.Refusal(
            reason=errors_pb2.Reason.Value(f"REASON_{self.reason}"),
            message=self.message,
            operation=self.operation,
            revision=self.revision,
        )


def error_class(reason: str) -> type[HaversackError]:
    """The exception for a reason such as "NO_ROOM". One from a newer service gives plain `Refused`."""
    return _BY_REASON.get(reason, Refused)


def from_refusal(refusal: errors_pb2.Refusal) -> HaversackError:
    known = refusal.reason in errors_pb2.Reason.values()
    reason = errors_pb2.Reason.Name(refusal.reason).removeprefix("REASON_") if known else ""
    operation = refusal.operation if refusal.HasField("operation") else None
    return error_class(reason)(refusal.message, operation=operation, revision=refusal.revision)


class Refused(HaversackError):
    """The service said no, and nothing changed."""


class BadRequest(Refused):
    """The request can never succeed as it is written."""

    code = _Status("INVALID_ARGUMENT")


class InvalidRequest(BadRequest):
    reason = "INVALID_REQUEST"


class RequestIdReused(BadRequest):
    reason = "REQUEST_ID_REUSED"


class InvalidContent(BadRequest):
    reason = "INVALID_CONTENT"


class SameItem(BadRequest):
    reason = "SAME_ITEM"


class NotFound(Refused):
    """Something that the request names does not exist."""

    code = _Status("NOT_FOUND")


class OwnerNotFound(NotFound):
    reason = "OWNER_NOT_FOUND"


class ItemNotFound(NotFound):
    reason = "ITEM_NOT_FOUND"


class ContainerNotFound(NotFound):
    reason = "CONTAINER_NOT_FOUND"


class ContentNotFound(NotFound):
    reason = "CONTENT_NOT_FOUND"


class RollNotFound(NotFound):
    reason = "ROLL_NOT_FOUND"


class AlreadyExists(Refused):
    """What the request would make is there already."""

    code = _Status("ALREADY_EXISTS")


class AlreadyApplied(AlreadyExists):
    reason = "ALREADY_APPLIED"


class OnceKeyTaken(AlreadyExists):
    reason = "ONCE_KEY_TAKEN"


class OwnerExists(AlreadyExists):
    reason = "OWNER_EXISTS"


class ContainerExists(AlreadyExists):
    reason = "CONTAINER_EXISTS"


class RuleBroken(Refused):
    """The rules do not allow it, as things stand."""

    code = _Status("FAILED_PRECONDITION")


class NoRoom(RuleBroken):
    reason = "NO_ROOM"


class Occupied(RuleBroken):
    reason = "OCCUPIED"


class InvalidPosition(RuleBroken):
    reason = "INVALID_POSITION"


class NotAccepted(RuleBroken):
    reason = "NOT_ACCEPTED"


class TooHeavy(RuleBroken):
    reason = "TOO_HEAVY"


class NotEnough(RuleBroken):
    reason = "NOT_ENOUGH"


class NotStackable(RuleBroken):
    reason = "NOT_STACKABLE"


class StackFull(RuleBroken):
    reason = "STACK_FULL"


class NotCovering(RuleBroken):
    reason = "NOT_COVERING"


class WrongContainerKind(RuleBroken):
    reason = "WRONG_CONTAINER_KIND"


class BagCycle(RuleBroken):
    reason = "BAG_CYCLE"


class NotEmpty(RuleBroken):
    reason = "NOT_EMPTY"


class ItemBound(RuleBroken):
    reason = "ITEM_BOUND"


class AccessDenied(RuleBroken):
    reason = "ACCESS_DENIED"


class Reserved(RuleBroken):
    reason = "RESERVED"


class OutOfReach(RuleBroken):
    reason = "OUT_OF_REACH"


class NotTraded(RuleBroken):
    reason = "NOT_TRADED"


class LimitReached(RuleBroken):
    reason = "LIMIT_REACHED"


class OwnerFrozen(RuleBroken):
    reason = "OWNER_FROZEN"


class AttributeOutOfRange(RuleBroken):
    reason = "ATTRIBUTE_OUT_OF_RANGE"


class StaleClaim(RuleBroken):
    reason = "STALE_CLAIM"


class TooLate(RuleBroken):
    reason = "TOO_LATE"


class OwnerRecreated(RuleBroken):
    reason = "OWNER_RECREATED"


class NewerFormat(RuleBroken):
    reason = "NEWER_FORMAT"


class NothingToDrop(RuleBroken):
    reason = "NOTHING_TO_DROP"


class NoLedger(RuleBroken):
    reason = "NO_LEDGER"


class LedgerMismatch(RuleBroken):
    reason = "LEDGER_MISMATCH"


class TradedSince(RuleBroken):
    reason = "TRADED_SINCE"


class ExportRunning(RuleBroken):
    reason = "EXPORT_RUNNING"


class ExportLost(RuleBroken):
    reason = "EXPORT_LOST"


class OutOfSync(Refused):
    """The caller's view was out of date. Look again before trying again."""

    code = _Status("ABORTED")


class RevisionMismatch(OutOfSync):
    reason = "REVISION_MISMATCH"


class ExpectationFailed(OutOfSync):
    reason = "EXPECTATION_FAILED"


class PriceChanged(OutOfSync):
    reason = "PRICE_CHANGED"


class VersionConflict(OutOfSync):
    reason = "VERSION_CONFLICT"


class LimitExceeded(Refused):
    """The request or its result would pass a documented limit; the message names it."""

    code = _Status("OUT_OF_RANGE")
    reason = "LIMIT_EXCEEDED"


class FeedPositionLost(Refused):
    """The ledger no longer has the place from which a feed was to go on."""

    code = _Status("OUT_OF_RANGE")
    reason = "FEED_POSITION_LOST"


class Unavailable(HaversackError):
    """A service or Redis did not answer. The outcome is unknown: send the same request again."""

    code = _Status("UNAVAILABLE")
    reason = "UNAVAILABLE"


class Internal(HaversackError):
    """A fault in Haversack; the service's log has the details."""

    code = _Status("INTERNAL")
    reason = "INTERNAL"


class Overloaded(Unavailable):
    """The service is too busy. Like any `Unavailable`, it says nothing about an earlier attempt."""

    code = _Status("RESOURCE_EXHAUSTED")
    reason = "OVERLOADED"


class RepeatTooLate(Unavailable):
    """The request's first answer may be forgotten by now, so it was not run again. The outcome is unknown."""

    code = _Status("UNKNOWN")
    reason = "REPEAT_TOO_LATE"


class NotAllowed(HaversackError):
    """The caller was turned away, and nothing was done."""


class Unauthenticated(NotAllowed):
    code = _Status("UNAUTHENTICATED")
    reason = "UNAUTHENTICATED"


class PermissionDenied(NotAllowed):
    code = _Status("PERMISSION_DENIED")
    reason = "PERMISSION_DENIED"
