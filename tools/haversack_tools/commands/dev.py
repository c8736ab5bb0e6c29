"""`haversack dev`: the whole stack on this machine, following a pack as it is edited."""

import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock, Timeout

from haversack import Inventory, Loot
from haversack.errors import HaversackError
from haversack_tools.commands.options import CONSOLE_PORT, DEFAULT_INVENTORY, DEFAULT_LOOT, port_option
from haversack_tools.commands.packs import load_and_warn, print_refusal
from haversack_tools.commands.publish import print_published
from haversack_tools.commands.support.shared import progress_bar
from haversack_tools.demo.past import add_past
from haversack_tools.local.stack import Stack, lasting_stack
from haversack_tools.pack import SAMPLE, PackError, load_pack
from haversack_tools.pack.publishing import publish_pack
from haversack_tools.pack.watcher import PackWatcher
from haversack_tools.text.terminal import CommandFailed, counted, err, out

POLL_SECONDS = 0.2
INVENTORY_PORT, LOOT_PORT = (int(each.rpartition(":")[2]) for each in (DEFAULT_INVENTORY, DEFAULT_LOOT))
INVENTORY_HTTP_PORT, LOOT_HTTP_PORT = 8751, 8752


def dev(
    content: Annotated[
        Path | None, typer.Option(metavar="PACK", help="Publish this pack, and again on every save.")
    ] = None,
    data: Annotated[Path, typer.Option(metavar="DIR", help="Where data and logs are kept.")] = Path(
        ".haversack"
    ),
    days: Annotated[
        int,
        typer.Option(
            min=0, max=90, metavar="N", help="First fill the sample game with so many days of bots' play."
        ),
    ] = 0,
    inventory_port: Annotated[int, port_option("INVENTORY")] = INVENTORY_PORT,
    loot_port: Annotated[int, port_option("LOOT")] = LOOT_PORT,
    console_port: Annotated[int, port_option("CONSOLE")] = CONSOLE_PORT,
    inventory_http_port: Annotated[int | None, port_option("INVENTORY_HTTP")] = None,
    loot_http_port: Annotated[int | None, port_option("LOOT_HTTP")] = None,
) -> None:
    """Run Redis, both services and the web console on loopback until Ctrl-C. Data survives a restart."""
    if days and content:
        raise typer.BadParameter("the bots know only the sample game, so give --days or --content")
    watcher = PackWatcher(content) if content else None
    pack = load_and_warn(content) if content else None
    ports = {"inventory": inventory_port, "loot": loot_port, "console": console_port}
    ports["inventory-http"] = _http_port(
        inventory_http_port, INVENTORY_HTTP_PORT, inventory_port == INVENTORY_PORT
    )
    ports["loot-http"] = _http_port(loot_http_port, LOOT_HTTP_PORT, loot_port == LOOT_PORT)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        _prepared(data, days),
        lasting_stack(data, ports, icons=content or SAMPLE) as stack,
        Inventory(stack.inventory_address) as inventory,
        Loot(stack.loot_address) as loot,
    ):
        if pack or not (version := inventory.get_catalog().version):
            print_published(publish_pack(pack or load_pack(SAMPLE), inventory, loot))
        else:
            out.print(f"Kept the content that is published already (catalog version {version}).")
        _print_ready(stack, data, content)
        while True:
            time.sleep(POLL_SECONDS)
            _require_running(stack)
            if watcher and watcher.has_changed():
                _publish_saved(watcher.pack, inventory, loot)
    out.print("Stopped.")


def _http_port(given: int | None, usual: int, is_first_stack: bool) -> int:
    """A door that nobody has asked for must not stop the start, so it may take any free port."""
    if given is not None:
        return given
    if is_first_stack:
        with suppress(OSError), socket.create_server(("127.0.0.1", usual)):
            return usual
    return 0


@contextmanager
def _prepared(folder: Path, days: int) -> Iterator[None]:
    """Locks the data folder, since two Redis processes would ruin one file, and gives its game a past."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise CommandFailed(
            f"another `haversack dev` is using {folder}; stop it, or give this one its own --data and ports"
        ) from None
    with held:
        if days:
            _add_past(folder, days)
        yield


def _add_past(folder: Path, days: int) -> None:
    with progress_bar() as progress:
        is_new = add_past(folder, days, progress)
    out.print(f"Bots have played {counted(days, 'day')}." if is_new else "Kept the bots' earlier play.")


def _print_ready(stack: Stack, data: Path, content: Path | None) -> None:
    rows = {
        "console": stack.console_url,
        "inventory": f"{stack.inventory_address}, and HTTP on {stack.http_addresses[0]}",
        "loot": f"{stack.loot_address}, and HTTP on {stack.http_addresses[1]}",
        "redis": stack.redis,
        "files": data,
        "content": f"{content}, published again on every save"
        if content
        else "give --content PACK to use yours",
    }
    for name, value in rows.items():
        out.print(f"  {name:<10} {value}", soft_wrap=True)
    out.print("Haversack is ready. Ctrl-C stops it.", style="bold green")


def _require_running(stack: Stack) -> None:
    for process in stack.processes:
        if not process.running:
            raise CommandFailed(
                f"{process.name} stopped unexpectedly. The end of {process.log}:\n{process.last_lines()}"
            )


def _publish_saved(pack: Path, inventory: Inventory, loot: Loot) -> None:
    """Publishes the pack after a save. A fault is printed, and the live content stays."""
    try:
        print_published(publish_pack(load_and_warn(pack), inventory, loot))
    except PackError as error:
        print_refusal(error)
        err.print("Nothing was published.")
    except (HaversackError, CommandFailed) as error:
        err.print(f"Could not publish: {error}", style="red")
