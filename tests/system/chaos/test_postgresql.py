"""The tests' own PostgreSQL needs nothing installed."""

from contextlib import closing

import pytest

from chaos import postgresql
from chaos.postgresql import LocalPostgresql
from haversack_tools.local import conda

pytestmark = pytest.mark.chaos


def test_without_debians_programs_conda_forges_run_a_primary_and_a_standby(tmp_path, monkeypatch):
    monkeypatch.setattr(postgresql, "DEBIAN", tmp_path)
    with closing(LocalPostgresql("fsync=off")) as primary:
        primary.execute("CREATE TABLE kept AS SELECT 7")
        with closing(LocalPostgresql("fsync=off", standby_of=primary)) as standby:
            assert standby.execute("SELECT *, pg_is_in_recovery() FROM kept") == [(7, True)]
            ((version,),) = standby.execute("SHOW server_version")
    assert version.startswith(conda.VERSIONS["postgresql"].removesuffix("*"))
    assert not primary.data.exists()
