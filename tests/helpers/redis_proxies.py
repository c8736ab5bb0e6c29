"""A proxy in front of each primary of a deployment, whether it has one or a cluster."""

from contextlib import ExitStack
from urllib.parse import urlsplit

from tests.helpers.proxy import Editor, Proxy


class RedisProxies(Editor, ExitStack):
    """A service started with `settings` reaches Redis only through `edit_request` and `edit_reply`."""

    def __init__(self, deployment):
        super().__init__()
        first = urlsplit(deployment.redis_url).netloc.rpartition("@")[2]
        self._is_cluster = "redis_cluster_nodes" in deployment.settings
        addresses = [node.name for node in deployment.redis.get_nodes()] if self._is_cluster else [first]
        self._proxies = {address: self.enter_context(Proxy(address)) for address in addresses}
        for proxy in self._proxies.values():
            proxy.edit_request = lambda chunk: self.edit_request(chunk)
            proxy.edit_reply = lambda chunk: self.edit_reply(self._naming_the_proxies(chunk))
        self.settings = {
            name: value.replace(first, self._proxies[first].address)
            for name, value in deployment.settings.items()
        }

    def _naming_the_proxies(self, chunk):
        """A cluster's nodes tell their clients each other's ports."""
        for address, proxy in self._proxies.items() if self._is_cluster else ():
            real, ours = (f":{each.rpartition(':')[2]}\r\n".encode() for each in (address, proxy.address))
            chunk = chunk.replace(real, ours)
        return chunk
