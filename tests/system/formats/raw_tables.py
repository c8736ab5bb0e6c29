"""A ledger's database as SQL, its schema included, so that a later release has to migrate it."""

import sqlite3
import subprocess
from contextlib import closing

import psycopg

from chaos.postgresql import programs


def _sqlite(url):
    return closing(sqlite3.connect(url.removeprefix("sqlite:///")))


def dump(url):
    if url.startswith("sqlite:"):
        with _sqlite(url) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    command = [programs() / "pg_dump", "--no-owner", "--inserts", url]
    lines = subprocess.check_output(command, text=True).replace("public.", "").splitlines(keepends=True)
    # The session's settings differ between versions, and would keep it out of a test's own schema.
    left_out = ("--", "\n", "\\", "SET ", "SELECT pg_catalog.set_config")
    return "".join(line for line in lines if not line.startswith(left_out))


def load(url, script):
    if url.startswith("sqlite:"):
        with _sqlite(url) as connection:
            connection.executescript(script)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(script)
