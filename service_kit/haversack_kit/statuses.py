"""Sends an error as a gRPC status, with its reason in ErrorInfo and in plain trailers."""

from typing import Any, NoReturn

import grpc
from google.protobuf import any_pb2
from google.rpc import error_details_pb2, status_pb2

from haversack import errors

ERROR_DOMAIN = "haversack"
# Clients drop trailers past 8 KiB, and the message is in them twice, percent-encoded and in base64.
MESSAGE_BYTES = 1200


async def abort(context: grpc.aio.ServicerContext[Any, Any], error: errors.HaversackError) -> NoReturn:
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
        ("grpc-status-details-bin", status.SerializeToString()),
    )
    await context.abort(error.code, message, trailers)
