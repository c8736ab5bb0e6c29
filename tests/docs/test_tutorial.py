"""docs/tutorial.md, followed from top to bottom with its own commands."""

import re
import signal
from itertools import islice
from textwrap import indent

from tests.docs import pages

TUTORIAL = pages.read("docs/tutorial.md")
SECTIONS = dict(re.findall(r"^## ([^\n]*)\n(.*?)(?=^## |\Z)", TUTORIAL, re.DOTALL | re.MULTILINE))


def play(reader, server, section):
    for prompt, command, shown in pages.steps(section):
        if prompt == ">":
            server.type(command)
        elif prompt == "$":
            reader.run(command)
        if pages.WHATEVER in shown:
            pages.expect(shown, server.lines)
        else:
            pages.expect(by_owner(shown), iter(by_owner(islice(server.lines, len(shown)))))


def by_owner(lines):
    """Only the order of one owner's changes is promised."""
    return sorted(lines, key=lambda line: line.split()[0])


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
        play(reader, server, section)

    server.process.stdin.close()
    assert server.process.wait() == 0


def test_the_tutorials_code_is_the_examples():
    example = pages.read("examples/game_server.py")
    functions = [each for block in pages.blocks(TUTORIAL, "python") for each in block.strip().split("\n\n")]
    assert len(functions) > 10
    whole = [f"\n{each}\n\n" for each in functions]
    assert [each for each in whole if each not in example and indent(each, "    ") not in example] == []
