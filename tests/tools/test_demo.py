"""`haversack demo`, on real processes."""

import re
import socket

import pytest
import redis

from haversack_tools.demo.casting import cast
from haversack_tools.local.ports import free_port
from haversack_tools.text.terminal import CommandFailed

TEMPLATES = """
templates:
  player: {containers: {pouch: {size: [2, 1]}}}
  zone: {containers: {floor: {kind: ground}}}
"""


@pytest.mark.server
def test_the_demo_plays_the_loop_and_leaves_nothing_behind(haversack):
    said = haversack("demo", "--seed", 1).stdout
    assert said.count("gets it") == said.count("is refused: it is gone") == 1
    assert "sorts it" in said and "Crypt Key" in said and "╭────" in said
    assert said.count("equal at revision") == 3
    assert "No item was duplicated or lost." in said
    assert list(haversack.folder.iterdir()) == []
    ports = re.findall(r"127\.0\.0\.1:(\d+)", said)
    assert len(ports) == 2
    for port in ports:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", int(port)))


def test_another_pack_on_a_given_redis_which_keeps_only_its_own_keys(haversack, pack, own_redis):
    """The table needs a high level and mostly drops nothing, and the bag is too small for it all."""
    pack.write("owners.yaml", TEMPLATES).with_items("gem")
    pack.write("loot.yaml", "tables: {a: {}, rare: {chance: 0.2, entries: [{item: gem, min_level: 70}]}}")
    haversack.env["HAVERSACK_REDIS_URL"] = own_redis.url
    with redis.Redis.from_url(own_redis.url) as client:
        client.set("haversack:mine", "kept")
        said = haversack("demo", "--content", pack.path, "--table", "rare", "--seed", 1).stdout
        assert client.keys() == [b"haversack:mine"]
        assert client.info("commandstats")["cmdstat_fcall"]["calls"] > 0
    assert "rare drops nothing this time" in said
    assert "1 stack picked up, 6 left on the ground" in said
    assert "No item was duplicated or lost." in said


def test_a_pack_that_cannot_be_played_is_told_what_it_lacks(haversack, pack):
    def refusal(*options):
        return haversack("demo", "--content", pack.path, *options, status=1).stderr

    pack.with_items("gem").write("loot.yaml", "tables: {rare: {entries: [{item: gem, min_level: 70}]}}")
    assert "needs a template named player and one named zone" in refusal()
    pack.write("owners.yaml", TEMPLATES)
    assert "did you mean 'rare'?" in refusal("--table", "raer")
    assert "rare can drop nothing at level 5" in refusal("--level", 5)


def test_a_table_whose_window_has_closed_is_not_cast(pack):
    pack.with_items("gem").write("owners.yaml", TEMPLATES)
    pack.write("loot.yaml", "tables: {fair: {entries: [{item: gem, until: 2020-01-01T00:00Z}]}}")
    with pytest.raises(CommandFailed, match="fair can drop nothing"):
        cast(pack.load(), [], None, [])


@pytest.mark.server
def test_a_redis_that_is_away_is_named_without_its_password(haversack):
    haversack.env["HAVERSACK_REDIS_URL"] = f"redis://:hunter2@127.0.0.1:{free_port()}"
    said = haversack("demo", status=1).stderr
    assert "cannot use the Redis in HAVERSACK_REDIS_URL" in said
    assert "hunter2" not in said
