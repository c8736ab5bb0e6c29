"""The HTTP door: a service's calls in the Connect protocol and its streams over WebSockets, for game engines.

It only carries messages to and from the handlers that gRPC uses, so tokens, limits and metrics are theirs.
"""
