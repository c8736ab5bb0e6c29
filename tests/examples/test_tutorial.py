"""docs/tutorial.md, followed from top to bottom with its own commands."""

import re
import shlex
import signal
import subprocess
from contextlib import ExitStack
from itertools import count, islice
from textwrap import indent

import pytest

from haversack_tools.local_redis import free_port
from tests.examples import pages
from tests.support.waiting import wait_until

TUTORIAL = pages.read("docs/tutorial.md")
SECTIONS = dict(re.findall(r"^## ([^\n]*)\n(.*?)(?=^## |\Z)", TUTORIAL, re.DOTALL | re.MULTILINE))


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
        subprocess.run(shlex.split(command), check=True, **self._where)

    def open(self, command, shown):
        log = self._folder / f"terminal-{next(self._numbers)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                shlex.split(command), stdin=subprocess.PIPE, stdout=file, stderr=file, **self._where
            )
        self.enter_context(process)
        self.callback(process.terminate)
        terminal = Terminal(process, log)
        pages.expect(shown, terminal.lines)
        return terminal

    def play(self, server, section):
        for prompt, command, shown in pages.steps(section):
            if prompt == ">":
                server.type(command)
            elif prompt == "$":
                self.run(command)
            if pages.WHATEVER in shown:
                pages.expect(shown, server.lines)
            else:
                pages.expect(by_owner(shown), iter(by_owner(islice(server.lines, len(shown)))))


def by_owner(lines):
    """Only the order of one owner's changes is promised."""
    return sorted(lines, key=lambda line: line.split()[0])


@pytest.fixture
def reader(tmp_path):
    with Reader(tmp_path) as fresh:
        yield fresh


def test_the_tutorial_plays_as_it_is_written(reader, tmp_path):
    init, dev, serve = pages.steps(SECTIONS["Start"])
    ready = [pages.WHATEVER, "Haversack is ready…"]
    reader.run(init.command)
    stack = reader.open(dev.command, ready)
    server = reader.open(serve.command, serve.printed)

    for title, section in list(SECTIONS.items())[1:]:
        if title == "Change the content":
            prices = tmp_path / "my_game" / "prices.csv"
            prices.write_text(prices.read_text().replace("health_potion,10,", "health_potion,12,"))
            pages.expect([pages.WHATEVER, "Published catalog version 2 (new)…"], stack.lines)
        elif title == "Lose the services":
            stack.process.send_signal(signal.SIGINT)
            assert stack.process.wait() == 0
            stack = reader.open(dev.command, ready)
        elif title == "Move to another server":
            second = reader.open(serve.command, serve.printed)
            second.type("kai join")
            pages.expect(["kai + … gold in wallet"], second.lines)
        reader.play(server, section)

    server.process.stdin.close()
    assert server.process.wait() == 0


def test_the_tutorials_code_is_the_examples():
    example = pages.read("examples/game_server.py")
    functions = [each for block in pages.blocks(TUTORIAL, "python") for each in block.strip().split("\n\n")]
    assert len(functions) > 10
    whole = [f"\n{each}\n\n" for each in functions]
    assert [each for each in whole if each not in example and indent(each, "    ") not in example] == []
