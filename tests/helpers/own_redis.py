"""A Redis that one test may stop, kill or reconfigure: a server, or a cluster that is handled as one."""

from chaos.topologies import SERVICES, PrimariesOnly
from haversack_tools.local.redis_server import LocalRedis, find_program


def _erase_files(folder):
    files = list(folder.rglob("appendonlydir/*"))
    assert files
    for file in files:
        file.unlink()


class OwnServer(LocalRedis):
    def __init__(self, folder):
        super().__init__(folder, durable=True)

    def lose_disk(self):
        _erase_files(self._folder)


class OwnCluster(PrimariesOnly):
    """What a test does to it happens to all three primaries."""

    def __init__(self, folder):
        super().__init__(folder, program=find_program())
        self.url = self.settings()["redis_url"]

    @property
    def process(self):
        return _Processes([server.process for server in self.servers])

    def start(self):
        """Does not wait for the nodes to meet, so the services have to live through CLUSTERDOWN."""
        for server in self.servers:
            if not server.process.running:
                server.start()

    def stop(self):
        for server in self.servers:
            server.process.stop()

    def lose_disk(self):
        """The nodes keep their slots."""
        _erase_files(self._folder)

    def reset(self):
        """Undoes whatever a test left. A new cluster for each would refuse writes for its first 2 s."""
        self.start()
        self.wait_until_whole()
        for server in self.servers:
            server.ask("CONFIG", "SET", "maxmemory", 0)
            server.ask("ACL", "SETUSER", SERVICES, "+@all")
            server.ask("FLUSHALL")
            server.ask("FUNCTION", "FLUSH")


class _Processes(list):
    @property
    def running(self):
        return all(process.running for process in self)

    def send_signal(self, number):
        for process in self:
            process.send_signal(number)

    def kill(self):
        for process in self:
            process.kill()
