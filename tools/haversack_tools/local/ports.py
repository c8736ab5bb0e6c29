"""Finds loopback ports for child processes."""

import socket
import sys
from collections import deque

MOST_HELD = 200

_held: deque[socket.socket] = deque()


def free_port() -> int:
    """Returns a port that nobody listens on.

    On Linux a socket stays bound to it. A server can still listen there, but the system gives the port to no
    other program, neither before the server starts nor while it restarts.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port: int = holder.getsockname()[1]
    _held.append(holder)
    if len(_held) > MOST_HELD or sys.platform != "linux":
        _held.popleft().close()
    return port
