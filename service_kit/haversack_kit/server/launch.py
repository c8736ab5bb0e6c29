"""A service's command line: one process, or a supervisor with several workers on one port."""

import argparse
import asyncio
import gc
import logging
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any

from haversack.credentials import BadCredentials
from haversack_kit.environment import forget_kubernetes_links
from haversack_kit.server.logs import configure_logging
from haversack_kit.server.serving import Worker
from haversack_kit.settings import LEDGER_CHOICES, PREFIX, Settings, load_settings

log = logging.getLogger(__name__)

YOUNG_OBJECTS_BEFORE_COLLECTING = 20_000
THREAD_TURN_SECONDS = 0.0002


def launch(
    package: str,
    settings_type: type[Settings],
    name: str,
    serve: Callable[[Settings, Worker], Coroutine[Any, Any, None]],
) -> None:
    """`name` starts the settings of the service's ports."""
    parser = argparse.ArgumentParser(
        package.replace("_", "-"),
        description=f"Settings come from {PREFIX}* variables; see docs/settings.md.",
    )
    parser.add_argument(
        "--workers", metavar="N", help="the number of processes that share the port (default 1)"
    )
    parser.add_argument("--worker", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    forget_kubernetes_links()
    if arguments.workers:
        os.environ[f"{PREFIX}WORKERS"] = arguments.workers
    settings = load_settings(settings_type)
    if not settings.ledger_url.get_secret_value():
        sys.exit(f"{PREFIX}LEDGER_URL: say where the ledger is kept: {LEDGER_CHOICES}")
    configure_logging(settings.log_level)
    ports = {each: getattr(settings, each) for each in (f"{name}_port", f"{name}_http_port")}
    if settings.workers > 1 and arguments.worker is None:
        with ExitStack() as held:
            for setting in (each for each in ports if ports[each] is not None):
                reserved = held.enter_context(_reserve(settings.host, ports[setting]))
                os.environ[f"{PREFIX}{setting.upper()}"] = str(reserved.getsockname()[1])
            sys.exit(_supervise(package, settings.workers))
    port, http_port = ports.values()
    try:
        _run(serve(settings, Worker(port, arguments.worker, http_port)))
    except BadCredentials as error:
        sys.exit(str(error))
    except Exception as error:
        log.error("the service failed", exc_info=error)
        sys.exit(1)


def _run(main: Coroutine[Any, Any, None]) -> None:
    # A batch holds thousands of objects that are no garbage, and the default would walk them again and again.
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS_BEFORE_COLLECTING)
    # Large work runs in threads, and each step of every other call waits for the thread to pause.
    sys.setswitchinterval(THREAD_TURN_SECONDS)
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)


def _reserve(host: str, port: int) -> socket.socket:
    """Proves that the port is free, which workers cannot, and holds it for them without listening."""
    if sys.platform != "linux":
        sys.exit("--workers needs Linux, which alone spreads connections over the processes on a port")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as exclusive:
            port = exclusive.getsockname()[1]
        reserved = socket.socket(family)
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        reserved.bind((host, port))
    except OSError as error:
        sys.exit(f"cannot listen on {host}:{port}: {error.strerror}")
    return reserved


def _supervise(package: str, count: int) -> int:
    """Runs the workers until one ends, and then ends all. They are spawned: gRPC does not survive a fork."""
    command = [sys.executable, "-m", package, "--worker"]
    workers = [subprocess.Popen([*command, str(number)], stdin=subprocess.PIPE) for number in range(count)]

    def stop_all(*_: object) -> None:
        for worker in workers:
            assert worker.stdin
            worker.stdin.close()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop_all)
    while os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT).si_pid not in [each.pid for each in workers]:  # type: ignore[union-attr]
        os.wait()  # As process 1 of a container, it inherits other children too.
    stop_all()
    statuses = [worker.wait() for worker in workers]
    if any(statuses):
        log.error("a worker failed", extra={"statuses": statuses})
    return int(any(statuses))
