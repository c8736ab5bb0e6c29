"""A container's health check: `python -m haversack_kit.probe HOST:PORT` exits with 0 if that is serving.

It takes TLS from the same variables as any client.
"""

import sys

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from haversack.credentials import BadCredentials, Credentials

TIMEOUT_SECONDS = 3


def status_of(address: str) -> str:
    tls = Credentials.from_env().for_channel()
    # A proxy that Docker sets for every container must not stand between a service and its own check.
    options = [("grpc.enable_http_proxy", 0)]
    channel = grpc.secure_channel(address, tls, options) if tls else grpc.insecure_channel(address, options)
    with channel:
        health = health_pb2_grpc.HealthStub(channel)
        try:
            answer = health.Check(health_pb2.HealthCheckRequest(), timeout=TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            return f"{error.code().name}: {error.details()}"
    return str(health_pb2.HealthCheckResponse.ServingStatus.Name(answer.status))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python -m haversack_kit.probe HOST:PORT")
    try:
        status = status_of(sys.argv[1])
    except BadCredentials as error:
        sys.exit(str(error))
    print(status)
    sys.exit(status != "SERVING")


if __name__ == "__main__":
    main()
