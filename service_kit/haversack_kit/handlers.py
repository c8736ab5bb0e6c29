"""Turns a servicer's plain methods into gRPC handlers, and its exceptions into statuses.

The RPC `GetInventory` is served by `async def get_inventory(self, request)`, and a stream by an async
generator. A method refuses by raising from `haversack.errors`.
"""

import contextlib
import logging
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any, NoReturn

import grpc
from google.protobuf import any_pb2, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.rpc import error_details_pb2, status_pb2

from haversack import errors

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[bytes, bytes]

ERROR_DOMAIN = "haversack"
# Clients drop trailers past 8 KiB, and the message is in them twice, percent-encoded and in base64.
MESSAGE_BYTES = 1200


def service_handler(service: ServiceDescriptor, servicer: object) -> grpc.GenericRpcHandler:
    handlers = {method.name: _handler(method, servicer) for method in service.methods}
    return grpc.method_handlers_generic_handler(service.full_name, handlers)


def public_error(error: Exception, where: str) -> errors.HaversackError:
    """The error as a caller may see it. The text of an unexpected one goes only to the log."""
    if isinstance(error, errors.HaversackError):
        return error
    log.error("call failed", extra={"method": where}, exc_info=error)
    return errors.Internal("the service failed; its log has the cause")


def _handler(method: MethodDescriptor, servicer: object) -> "grpc.RpcMethodHandler[bytes, bytes]":
    serve = getattr(servicer, re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower())
    request_type = message_factory.GetMessageClass(method.input_type)
    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(_streaming(method.name, request_type, serve))
    return grpc.unary_unary_rpc_method_handler(_unary(method.name, request_type, serve))


def _unary(name: str, request_type: type[Message], serve: Callable[[Any], Awaitable[Message]]) -> Any:
    async def handle(payload: bytes, context: Context) -> bytes:
        try:
            return (await serve(_parse(request_type, payload))).SerializeToString()
        except Exception as error:
            await _abort(context, public_error(error, name))

    return handle


def _streaming(
    name: str, request_type: type[Message], serve: Callable[[Any], AsyncGenerator[Message, None]]
) -> Any:
    async def handle(payload: bytes, context: Context) -> None:
        try:
            async with contextlib.aclosing(serve(_parse(request_type, payload))) as responses:
                async for response in responses:
                    await context.write(response.SerializeToString())
        except grpc.aio.InternalError:
            return  # A write failed because the caller has gone.
        except Exception as error:
            await _abort(context, public_error(error, name))

    return handle


def _parse(request_type: type[Message], payload: bytes) -> Message:
    try:
        return request_type.FromString(payload)
    except DecodeError:
        raise errors.InvalidRequest(f"the bytes sent are not a valid {request_type.__name__}") from None


async def _abort(context: Context, error: errors.HaversackError) -> NoReturn:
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
