"""Whatever is stopped, every answered write is still there, and an open watch carries on."""

import pytest

from tests.helpers.waiting import wait_until
from tests.system.docker.stack import SERVERS

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]


@pytest.mark.parametrize("service", SERVERS)
@pytest.mark.parametrize(("how", "status"), [("stop", 0), ("kill", 137)])
def test_a_container_restarts_with_everything_intact(stack, game, service, how, status):
    game.play_the_loop()
    container = stack.container(service)
    stack.compose(how, service)
    assert container.wait()["StatusCode"] == status
    container.start()
    game.check_that_nothing_was_lost()
    game.play_the_loop()


def test_the_health_checks_fail_while_redis_is_away(stack):
    def check(service):
        container = stack.container(service)
        _, *command = container.attrs["Config"]["Healthcheck"]["Test"]
        return tuple(container.exec_run(command, stderr=False))

    redis = stack.container("redis")
    redis.stop()
    try:
        wait_until(lambda: check("inventory") == check("loot") == (1, b"NOT_SERVING\n"))
    finally:
        redis.start()
    wait_until(lambda: check("inventory") == check("loot") == (0, b"SERVING\n"))


def test_make_down_and_make_up_keep_the_data_and_the_secrets(stack, game):
    game.play_the_loop()
    stack.wait_until_trimmed(game.player)
    secrets = stack.env_path.read_text()
    stack.make("down")
    assert stack.containers() == []

    said = stack.make("up")
    assert said.count("(unchanged)") == 2
    assert f"The console is at http://{stack.address('CONSOLE')}" in said
    assert [stack.container(service).health for service in SERVERS] == ["healthy"] * len(SERVERS)
    assert stack.env_path.read_text() == secrets
    game.check_that_nothing_was_lost()
    game.play_the_loop()
    stack.start()  # `make up` keeps no publish container, and other tests look at one.
