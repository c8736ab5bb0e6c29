"""Serves one service in this process: listen, work, and stop cleanly on SIGTERM or Ctrl-C."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2_grpc
from prometheus_client import start_http_server

from haversack import limits
from haversack_kit.link import RedisLink
from haversack_kit.link.health import Monitor
from haversack_kit.server.auth import Gate
from haversack_kit.server.handlers import Handler
from haversack_kit.server.health import Health
from haversack_kit.server.routes import GuardedReflection, handlers_of
from haversack_kit.settings import ServiceSettings

log = logging.getLogger(__name__)

Job = Callable[[], Coroutine[Any, Any, None]]

GRACE_SECONDS = 8
JOB_RESTART_SECONDS = 1
# Left for telling callers of an overload by name, and for the health stream that each client keeps open.
SPARE_RPCS = 16_384


@dataclass(frozen=True)
class Worker:
    """Where this process listens, and which of several workers it is."""

    port: int
    number: int | None = None
    """None when it serves alone."""
    http_port: int | None = None


async def serve(
    service: ServiceDescriptor,
    servicers: Sequence[object],
    *,
    settings: ServiceSettings,
    worker: Worker,
    link: RedisLink,
    jobs: Sequence[Job] = (),
    on_stop: Sequence[Callable[[], None]] = (),
) -> None:
    """Serves until a signal comes. `jobs` run beside the calls; `on_stop` should end open streams."""
    stopping = _stop_signal(worker)
    healthy = Health(service.full_name)
    gate = Gate(settings)
    handlers = handlers_of(service, servicers, gate, settings, stopping)
    server = _new_server(service, handlers, gate, healthy, settings, worker)
    facts = {"service": service.name, "address": _bind(server, settings, worker), "pid": os.getpid()}
    if settings.metrics_port is not None:
        facts["metrics_port"] = _serve_metrics(
            settings, settings.metrics_port and settings.metrics_port + (worker.number or 0)
        )
    stops: list[Callable[[float], Awaitable[None]]] = [server.stop]
    if worker.http_port is not None:
        from haversack_kit.door.server import Door  # aiohttp is slow to import.

        door = Door(
            {f"/{service.full_name}/{name}": each for name, each in handlers.items()}, healthy, settings
        )
        try:
            facts["http_port"] = door.sockets.listen(worker.http_port, is_shared=worker.number is not None)
        except OSError as error:
            sys.exit(f"cannot serve HTTP on {settings.host}:{worker.http_port}: {error.strerror}")
        stops.append(door.sockets.stop)

    monitor = Monitor(link, healthy.report)
    tasks = [asyncio.create_task(_keep_running(job)) for job in (monitor.run, link.follow, *jobs)]
    await server.start()
    log.info("listening", extra=facts)

    await stopping.wait()
    healthy.stop()
    for end_streams in on_stop:
        end_streams()
    await asyncio.gather(*(stop(GRACE_SECONDS) for stop in stops))
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    link.close()
    log.info("stopped", extra={"service": service.name})


def _new_server(
    service: ServiceDescriptor,
    handlers: Mapping[str, Handler],
    gate: Gate,
    healthy: Health,
    settings: ServiceSettings,
    worker: Worker,
) -> grpc.aio.Server:
    methods = {name: handler.for_grpc() for name, handler in handlers.items()}
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler(service.full_name, methods)],
        maximum_concurrent_rpcs=settings.max_load + settings.max_streams + SPARE_RPCS,
        options=[
            ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
            # Only workers share a port. Otherwise a second server would bind it without a word.
            ("grpc.so_reuseport", int(worker.number is not None)),
            ("grpc.keepalive_time_ms", 60_000),
            ("grpc.keepalive_permit_without_calls", 1),
            ("grpc.http2.min_ping_interval_without_data_ms", 5000),
        ],
    )
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    names = [service.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection_pb2_grpc.add_ServerReflectionServicer_to_server(GuardedReflection(names, gate), server)
    return server


def _bind(server: grpc.aio.Server, settings: ServiceSettings, worker: Worker) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    try:
        if settings.tls_cert_file and settings.tls_key_file:
            client_ca = settings.tls_client_ca_file.read_bytes() if settings.tls_client_ca_file else None
            pair = settings.tls_key_file.read_bytes(), settings.tls_cert_file.read_bytes()
            tls = grpc.ssl_server_credentials([pair], client_ca, require_client_auth=bool(client_ca))
            return f"{host}:{server.add_secure_port(f'{host}:{worker.port}', tls)}"
        return f"{host}:{server.add_insecure_port(f'{host}:{worker.port}')}"
    except RuntimeError:
        sys.exit(f"cannot listen on {host}:{worker.port}; is another program using it?")


def _serve_metrics(settings: ServiceSettings, port: int) -> int:
    try:
        return start_http_server(port, settings.host)[0].server_port
    except (OSError, OverflowError) as error:
        sys.exit(f"cannot serve metrics on {settings.host}:{port}: {error}")


def _stop_signal(worker: Worker) -> asyncio.Event:
    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    if worker.number is not None:
        # The supervisor holds a worker's standard input, so it closes even if the supervisor is killed.
        def on_orphaned() -> None:
            loop.remove_reader(sys.stdin.fileno())
            stopping.set()

        loop.add_reader(sys.stdin.fileno(), on_orphaned)
    return stopping


async def _keep_running(job: Job) -> None:
    while True:
        try:
            return await job()
        except Exception as error:
            log.error("background job failed", extra={"job": job.__qualname__}, exc_info=error)
            await asyncio.sleep(JOB_RESTART_SECONDS)
