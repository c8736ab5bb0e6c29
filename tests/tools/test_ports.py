import socket
import sys

from haversack_tools.local.ports import free_port


def test_a_free_port_is_given_to_nobody_else_while_its_server_is_away():
    port = free_port()
    for _ in range(2):
        socket.create_server(("127.0.0.1", port)).close()
    given_out = set()
    for _ in range(30_000):
        with socket.socket() as other:
            other.bind(("127.0.0.1", 0))
            given_out.add(other.getsockname()[1])
    assert port not in given_out or sys.platform != "linux"
