"""Services that are forked from a process which has done their slow imports, and nothing else.

Importing is most of a start, and the suite starts many. Each is still a process of its own, with real gRPC
and real signals. The tests of `demo`, `dev`, failover and bad settings start theirs as an operator does.
"""

import multiprocessing
import os
import runpy
import signal
import sys
import threading

from haversack_tools.local.processes import STOP_SECONDS, Process
from haversack_tools.local.service import LocalService

_FORKS = multiprocessing.get_context("forkserver")
# Not the servicers: each registers its own metrics, which the other service would then show.
_FORKS.set_forkserver_preload(
    [
        __name__,
        "haversack.aio.inventory",
        "haversack_inventory.catalog.schema",
        "haversack_kit.ledger.postgresql",
        "haversack_kit.ledger.sqlite",
        "haversack_kit.server.launch",
        "haversack_loot.messages",
        "uvloop",
    ]
)


class ForkedService(LocalService):
    def _spawn(self, title, module, env):
        return ForkedProcess(title, module, self._log, env)


class ForkedProcess(Process):
    def __init__(self, name, module, log, env):
        self.name, self.log = name, log
        log.touch()
        self._log_offset = log.stat().st_size
        self._child = _FORKS.Process(target=_run, args=(module, log, os.environ | env), daemon=True)
        self._child.start()
        self.pid = self._child.pid

    @property
    def running(self):
        return self._child.is_alive()

    def stop(self):
        self._child.terminate()
        self._child.join(STOP_SECONDS)
        self._child.kill()
        self._child.join()


def _run(module, log, env):
    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    with log.open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    del sys.argv[1:]
    runpy.run_module(module, run_name="__main__")


def _stop_with_parent():
    multiprocessing.parent_process().join()
    os.kill(os.getpid(), signal.SIGTERM)
