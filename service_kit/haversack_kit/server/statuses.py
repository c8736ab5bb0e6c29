"""How an error reaches the caller: as a gRPC status, or as one entry of a batch."""

import logging
from typing import Any, NoReturn

import grpc
from google.protobuf import any_pb2
from google.rpc import error_details_pb2, status_pb2

from haversack import errors
from haversack.v1.errors_pb2 import Refusal
from haversack_kit.server import metrics
from haversack_kit.server.auth import WrongRole

log = logging.getLogger(__name__)

ERROR_DOMAIN = "haversack"
# Clients drop trailers past 8 KiB, and the message is in them twice, percent-encoded and in base64.
MESSAGE_BYTES = 1200
DETAILS_KEY = "grpc-status-details-bin"

Trailers = tuple[tuple[str, str | bytes], ...]


def public_error(error: Exception, where: str) -> errors.HaversackError:
    """An error in a call's work, as its caller may see it. The text of a surprise goes only to the log."""
    if isinstance(error, errors.NotAllowed) and not isinstance(error, WrongRole):
        log.error("another service turned this one away; check HAVERSACK_TOKEN", extra={"method": where})
        return errors.Unavailable("the service is not allowed to call one that it depends on")
    if isinstance(error, errors.HaversackError) and error.reason != errors.HaversackError.reason:
        return error
    log.error("call failed", extra={"method": where}, exc_info=error)
    return errors.Internal("the service failed; its log has the cause")


def batch_refusal(error: Exception, method: str) -> Refusal:
    """The answer for one entry of a batch."""
    public = public_error(error, method)
    metrics.REFUSALS.labels(method, public.reason).inc()
    return public.to_refusal()


async def abort(context: grpc.aio.ServicerContext[Any, Any], error: errors.HaversackError) -> NoReturn:
    await context.abort(*ending_of(error))


def ending_of(error: errors.HaversackError) -> tuple[grpc.StatusCode, str, Trailers]:
    """Returns an error's status, and trailers with its reason both in ErrorInfo and as plain text."""
    message = error.message.encode()[:MESSAGE_BYTES].decode(errors="ignore")
    facts = {}
    if error.operation is not None:
        facts[errors.OPERATION_KEY] = str(error.operation)
    if error.revision:
        facts[errors.REVISION_KEY] = str(error.revision)
    info = any_pb2.Any()
    info.Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=ERROR_DOMAIN, metadata=facts))
    status = status_pb2.Status(code=error.code.value[0], message=message, details=[info])
    trailers = (
        (errors.REASON_KEY, error.reason),
        *facts.items(),
        (DETAILS_KEY, status.SerializeToString()),
    )
    return error.code, message, trailers
