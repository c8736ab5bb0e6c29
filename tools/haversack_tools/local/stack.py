"""Redis and both services as child processes on loopback, for `demo` and `dev`."""

import os
import secrets
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import redis

from haversack_kit.probe import STARTING, Verdict, check_health
from haversack_kit.settings import PREFIX, ServiceSettings, load_settings
from haversack_tools.local.console import LocalConsole
from haversack_tools.local.processes import Process, StartFailed
from haversack_tools.local.redis_server import OLDEST_MAJOR_VERSION, LocalRedis
from haversack_tools.local.service import LocalService, forget_deployment_settings, ledger_in

REDIS_URL = f"{PREFIX}REDIS_URL"
LEDGER_URL = f"{PREFIX}LEDGER_URL"
REDIS_SECONDS = 5
KEYS_PER_SCAN = 1000


@dataclass(frozen=True)
class Stack:
    inventory_address: str
    loot_address: str
    redis: str
    """Where the data is, in words. It never holds a password."""
    processes: list[Process]
    http_addresses: tuple[str, str]
    """Of the inventory and the loot service, or empty."""
    console_url: str = ""


@contextmanager
def lasting_stack(folder: Path, ports: Mapping[str, int], icons: Path) -> Iterator[Stack]:
    """Runs Redis, both services and the console. Logs, the ledger and a local Redis's data go in `folder`.

    `ports` are named as their options are: inventory, inventory-http, loot, loot-http and console.
    """
    for name, port in ports.items():
        _require_free(name, port)
    with ExitStack() as cleanup:
        doors = {f"{name}_http_port": str(ports[f"{name}-http"]) for name in ("inventory", "loot")}
        stack = _start(cleanup, folder, doors, durable=True, ports=(ports["inventory"], ports["loot"]))
        console = LocalConsole(
            folder / "console.log",
            stack.inventory_address,
            stack.loot_address,
            port=ports["console"],
            icons=icons,
        )
        cleanup.callback(console.stop)
        yield replace(stack, processes=[*stack.processes, console.process], console_url=console.url)


@contextmanager
def brief_stack(folder: Path, settings: dict[str, str]) -> Iterator[Stack]:
    """Runs the services of `lasting_stack` on free ports, where no game will find them."""
    if given := [name for name in (REDIS_URL, LEDGER_URL) if os.environ.get(name)]:
        raise StartFailed(f"this works only on a Redis and a ledger of its own; unset {given[0]}")
    with ExitStack() as cleanup:
        yield _start(cleanup, folder, settings, durable=True, ports=(0, 0))


@contextmanager
def throwaway_stack() -> Iterator[Stack]:
    """Runs both services on free ports and in a new namespace, and leaves no file or key behind."""
    namespace = f"demo-{secrets.token_hex(6)}"
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="haversack-")))
        if url := _given_redis_url():
            cleanup.callback(_delete_keys, url, namespace)
        settings = {"namespace": namespace, "allow_data_loss": "true"}  # Its data is thrown away anyway.
        settings["ledger_url"] = ledger_in(folder)
        yield _start(cleanup, folder, settings, durable=False, ports=(0, 0))


def _start(
    cleanup: ExitStack, folder: Path, settings: dict[str, str], *, durable: bool, ports: tuple[int, int]
) -> Stack:
    forget_deployment_settings()
    processes = []
    if url := _given_redis_url():
        _require_usable_redis(url)
        whereabouts = f"the one in {REDIS_URL}"
    else:
        server = LocalRedis(folder, durable=durable)
        cleanup.callback(server.stop)
        processes.append(server.process)
        url = whereabouts = server.url
    settings = {"redis_url": url, "ledger_url": os.environ.get(LEDGER_URL) or ledger_in(folder)} | settings
    inventory = LocalService("inventory", folder / "inventory.log", settings, port=ports[0])
    cleanup.callback(inventory.stop)
    _require_serving(inventory)
    settings |= {"inventory_address": inventory.address}
    loot = LocalService("loot", folder / "loot.log", settings, port=ports[1])
    cleanup.callback(loot.stop)
    processes += [inventory.process, loot.process]
    return Stack(
        inventory.address, loot.address, whereabouts, processes, (inventory.http_address, loot.http_address)
    )


def _require_serving(service: LocalService) -> None:
    """Stops with the service's own reason if Redis is unfit for it."""

    def verdict() -> Verdict | None:
        found = check_health(service.address)
        return None if found.cause == STARTING else found

    status, cause = service.process.wait_until(verdict)
    if status != "SERVING":
        raise StartFailed(f"the {service.name} service is not serving: {cause}")


def _given_redis_url() -> str | None:
    return load_settings(ServiceSettings).redis_url.get_secret_value() if os.environ.get(REDIS_URL) else None


def _connect(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=REDIS_SECONDS, socket_connect_timeout=REDIS_SECONDS)


def _require_usable_redis(url: str) -> None:
    try:
        with _connect(url) as client:
            version = str(client.info("server")["redis_version"])
    except redis.RedisError as error:
        raise StartFailed(f"cannot use the Redis in {REDIS_URL}: {error}") from None
    if int(version.partition(".")[0]) < OLDEST_MAJOR_VERSION:
        raise StartFailed(f"the Redis in {REDIS_URL} is {version}; Haversack needs {OLDEST_MAJOR_VERSION}+")


def _delete_keys(url: str, namespace: str) -> None:
    # A Redis that is away has been reported already, by whatever met it first.
    with suppress(redis.RedisError), _connect(url) as client:
        if keys := list(client.scan_iter(f"{namespace}:*", count=KEYS_PER_SCAN)):
            client.unlink(*keys)


def _require_free(name: str, port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise StartFailed(
            f"cannot listen on port {port} ({os.strerror(error.errno or 0)}); "
            f"stop the program that holds it, or choose another with --{name}-port"
        ) from None
