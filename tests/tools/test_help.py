"""`--help`, as a newcomer reads it."""

import re

import pytest
import typer

from haversack_tools.cli import build_app


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        ([], "--version Print the version."),
        (["odds"], "--csv Print a disclosure table."),
        (["odds"], "--help Show this message and exit."),
        (["odds"], "--levels 1-60 Sweep these levels."),
    ],
)
def test_only_an_option_that_takes_a_value_is_shown_with_one(haversack, arguments, line):
    assert line in " ".join(haversack(*arguments, "--help").stdout.split())


def test_no_usage_line_marks_an_argument_as_optional_or_repeated_twice():
    for name, command in typer.main.get_command(build_app()).commands.items():
        usage = command.get_usage(command.make_context(name, [], resilient_parsing=True))
        assert name in usage
        assert not re.search(r"\[\[|\.\.\.\W\.\.\.", usage)
