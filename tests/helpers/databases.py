"""The ledger's databases, as tests make and look into them."""

import sqlite3
from contextlib import closing

import psycopg


class SharedPostgresql:
    def __init__(self, url):
        self.url = url

    def new_ledger(self, _folder, name):
        """A schema, since that is quicker to make than a database."""
        execute(self.url, f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"


def execute(url, statement):
    """Runs one statement behind the services' backs, and returns its rows."""
    if url.startswith("sqlite:"):
        connection = sqlite3.connect(url.removeprefix("sqlite:///"), 30, isolation_level=None)
    else:
        connection = psycopg.connect(url, autocommit=True)
    with closing(connection):
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
