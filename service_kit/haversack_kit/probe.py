"""A container's health check: `python -m haversack_kit.probe HOST:PORT` exits with 0 if that is serving.

It takes TLS from the same variables as any client.
"""

import sys
from typing import Any, NamedTuple
from urllib.parse import unquote

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from haversack import calls
from haversack.credentials import BadCredentials, Credentials

TIMEOUT_SECONDS = 3
CAUSE_KEY = "haversack-cause"
STARTING = "the service is starting"


class Verdict(NamedTuple):
    status: str
    """SERVING, NOT_SERVING, or the gRPC status with which the check failed."""
    cause: str


def check_health(address: str, service: str = "", timeout: float = TIMEOUT_SECONDS) -> Verdict:
    tls, options = Credentials.from_env().for_channel(), calls.channel_options()
    channel = grpc.secure_channel(address, tls, options) if tls else grpc.insecure_channel(address, options)
    with channel:
        health = health_pb2_grpc.HealthStub(channel)
        try:
            answer, call = health.Check.with_call(health_pb2.HealthCheckRequest(service=service), timeout)
        except grpc.RpcError as error:
            return Verdict(error.code().name, error.details() or "")
        trailers: Any = dict(call.trailing_metadata() or ())
    status = health_pb2.HealthCheckResponse.ServingStatus.Name(answer.status)
    return Verdict(status, unquote(trailers.get(CAUSE_KEY, "")))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python -m haversack_kit.probe HOST:PORT")
    try:
        verdict = check_health(sys.argv[1])
    except BadCredentials as error:
        sys.exit(str(error))
    print(verdict.status)
    if verdict.cause:
        print(verdict.cause, file=sys.stderr)
    sys.exit(verdict.status != "SERVING")


if __name__ == "__main__":
    main()
