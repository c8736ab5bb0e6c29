"""A TCP proxy on loopback that loses what a test tells it to."""

import socket
import threading
from contextlib import suppress


class Editor:
    """`edit_request` and `edit_reply` see each chunk of bytes, and return what to pass on: the chunk,
    b"" to swallow it, or None to cut the connection.
    """

    edit_request = edit_reply = staticmethod(lambda chunk: chunk)

    def cut_next_reply_with(self, marker):
        """Loses the next reply that holds these bytes, and its connection. The event says that it has."""
        cut = threading.Event()

        def edit(chunk):
            if marker in chunk and not cut.is_set():
                cut.set()
                return None
            return chunk

        self.edit_reply = edit
        return cut


class Proxy(Editor):
    """Stands in front of `target` ("host:port")."""

    def __init__(self, target, at=("127.0.0.1", 0)):
        self._listener = socket.create_server(at)
        self._sockets = []
        self._silenced = set()
        self.redirect(target)
        self.address = f"{at[0]}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def redirect(self, target):
        host, port = target.rsplit(":", 1)
        self._target = (host, int(port))
        self.cut_connections()

    def silence_connections(self):
        """Those that are open now stay open, and carry nothing more."""
        self._silenced = set(self._sockets)

    def cut_connections(self):
        sockets, self._sockets = self._sockets, []
        _close(*sockets)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _close(self._listener)
        self.cut_connections()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(self._target)
                except OSError:
                    client.close()
                    continue
                for each in (client, server):  # Before a pump or a cut can close them.
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets += [client, server]
                for ends in ((client, server, "edit_request"), (server, client, "edit_reply")):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, edit):
        with suppress(OSError):
            while (chunk := source.recv(1 << 16)) and (passed := getattr(self, edit)(chunk)) is not None:
                if sink not in self._silenced:
                    sink.sendall(passed)
        _close(source, sink)


def _close(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
