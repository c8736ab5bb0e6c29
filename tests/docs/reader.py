"""A reader of the manual, with a folder, ports and terminals of their own."""

import shlex
import subprocess
from contextlib import ExitStack
from itertools import count

from haversack_tools.local.ports import free_port
from tests.docs import pages
from tests.helpers.waiting import wait_until


class Terminal:
    def __init__(self, process, log):
        self.process, self._log = process, log
        self.lines = map(self._line, count())

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def _line(self, number):
        wait_until(lambda: self._log.read_text("utf-8").count("\n") > number, timeout=60)
        line = self._log.read_text("utf-8").splitlines()[number]
        print(line)  # For the report of a failure.
        return line


class Reader(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder, self._numbers = folder, count()
        (folder / "examples").symlink_to(pages.ROOT / "examples")
        variables = {"HAVERSACK_CONSOLE_PORT": "0", "HAVERSACK_REDIS_URL": ""}
        for service in ("INVENTORY", "LOOT"):
            port = variables[f"HAVERSACK_{service}_PORT"] = str(free_port())
            variables[f"HAVERSACK_{service}_ADDRESS"] = f"127.0.0.1:{port}"
        self._where = {"cwd": folder, "env": pages.shell_environment(variables), "encoding": "utf-8"}

    def run(self, command):
        subprocess.run(shlex.split(command, comments=True), check=True, **self._where)

    def open(self, command, shown=()):
        log = self._folder / f"terminal-{next(self._numbers)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                shlex.split(command, comments=True),
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
                **self._where,
            )
        self.enter_context(process)
        self.callback(process.terminate)
        terminal = Terminal(process, log)
        pages.expect(shown, terminal.lines)
        return terminal
