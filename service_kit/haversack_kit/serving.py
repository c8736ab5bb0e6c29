"""Runs one service as a process: listen, work, and stop cleanly on SIGTERM or Ctrl-C."""

import asyncio
import contextlib
import logging
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from haversack import limits
from haversack.errors import Unavailable
from haversack_kit.handlers import service_handler
from haversack_kit.logs import configure_logging
from haversack_kit.redis_link import RedisLink
from haversack_kit.settings import ServiceSettings

log = logging.getLogger(__name__)

Job = Callable[[], Coroutine[Any, Any, None]]

GRACE_SECONDS = 5
HEALTH_SECONDS = 0.5
JOB_RESTART_SECONDS = 1
SERVER_OPTIONS = [
    ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
    # Otherwise a second server binds a busy port without a word, and takes half of its calls.
    ("grpc.so_reuseport", 0),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
]


def run(main: Coroutine[Any, Any, None], settings: ServiceSettings) -> None:
    configure_logging(settings.log_level)
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)


async def serve(
    service: ServiceDescriptor,
    servicer: object,
    *,
    settings: ServiceSettings,
    port: int,
    link: RedisLink,
    jobs: Sequence[Job] = (),
    on_stop: Callable[[], None] | None = None,
) -> None:
    """Serves until a signal comes. `jobs` run beside the calls; `on_stop` should end open streams."""
    server = grpc.aio.server(handlers=[service_handler(service, servicer)], options=SERVER_OPTIONS)
    healthy = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    reflection.enable_server_reflection(
        [service.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    try:
        port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError:
        sys.exit(f"cannot listen on {host}:{port}; is another program using it?")

    async def report_health() -> None:
        while True:
            status = health_pb2.HealthCheckResponse.NOT_SERVING
            with contextlib.suppress(Unavailable):
                await link.call("PING")
                status = health_pb2.HealthCheckResponse.SERVING
            for name in ("", service.full_name):
                await healthy.set(name, status)
            await asyncio.sleep(HEALTH_SECONDS)

    stopping = _stop_signal()
    await healthy.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
    tasks = [asyncio.create_task(_keep_running(job)) for job in (report_health, *jobs)]
    await server.start()
    log.info("listening", extra={"service": service.name, "address": f"{host}:{port}"})
    await stopping.wait()
    await healthy.enter_graceful_shutdown()
    if on_stop:
        on_stop()
    await server.stop(GRACE_SECONDS)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await link.close()
    log.info("stopped", extra={"service": service.name})


def _stop_signal() -> asyncio.Event:
    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
    return stopping


async def _keep_running(job: Job) -> None:
    while True:
        try:
            return await job()
        except Exception as error:
            log.error("background job failed", extra={"job": job.__qualname__}, exc_info=error)
            await asyncio.sleep(JOB_RESTART_SECONDS)
