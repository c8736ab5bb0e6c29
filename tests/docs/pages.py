"""Reads the code, the commands and the printed output out of the manual's pages."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.helpers.paths import ROOT

WHATEVER = "…"


class Step(NamedTuple):
    prompt: str
    command: str
    printed: list[str]


def read(page):
    return (ROOT / page).read_text("utf-8")


def blocks(text, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def steps(text):
    """Each command of the shell and console blocks, with the lines that are shown under it."""
    found = []
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        found.append(Step("", "", []))
        for line in block.splitlines():
            if language == "sh":
                found.append(Step("$", line, []))
            elif line[:2] in ("$ ", "> "):
                found.append(Step(line[0], line[2:], []))
            else:
                found[-1].printed.append(line)
    return [step for step in found if step.command or step.printed]


def section(page, title):
    """What lies under a heading, up to the next one."""
    return re.search(rf"^#+ {re.escape(title)}\n(.*?)(?=^#+ |\Z)", read(page), re.DOTALL | re.MULTILINE)[1]


def settings(text):
    """The variables of the one block that sets some, as a shell reads them."""
    (block,) = [each for each in blocks(text, "sh") if each.startswith("HAVERSACK_")]
    printed = subprocess.check_output(
        ["sh", "-a", "-c", f"{block}\nexec env"], env={"PATH": os.defpath}, text=True
    )
    return dict(line.split("=", 1) for line in printed.splitlines() if line.startswith("HAVERSACK_"))


def fits(shown, printed):
    """Whether a printed line is the one shown, spacing aside."""
    pattern = ".+".join(re.escape(part) for part in " ".join(shown.split()).split(WHATEVER))
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


def expect(shown, printed):
    """Takes lines from the iterator `printed` until all those shown have come. A lone … skips any."""
    skipping = False
    for wanted in shown:
        if wanted != WHATEVER:
            line = next((each for each in printed if not skipping or fits(wanted, each)), None)
            assert line is not None and fits(wanted, line), f"the page shows {wanted!r}, but got {line!r}"
        skipping = wanted == WHATEVER


def expect_same_shape(shown, printed):
    """Ids, times, ports and versions differ from run to run."""

    def masked(line):
        return re.sub(r"\b[0-9a-f]*\d[0-9a-f]*\b", "0", line)

    expect(list(map(masked, shown)), map(masked, printed))


def shell_environment(variables):
    """A reader's shell, with the virtual environment activated."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("FORCE_COLOR", "MAKEFLAGS")
    }
    return inherited | {"PATH": path, "COLUMNS": "200", "PYTHONIOENCODING": "utf-8"} | variables
