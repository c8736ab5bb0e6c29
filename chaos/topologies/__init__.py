"""The arrangements of Redis that the harness and the failover and cluster tests run on."""

from chaos.topologies.cluster import Cluster, PrimariesOnly
from chaos.topologies.sentinel import Sentinel
from chaos.topologies.single import SERVICES, Replicated, Single

TOPOLOGIES: dict[str, type[Single]] = {"sentinel": Sentinel, "cluster": Cluster, "single": Single}

__all__ = ["SERVICES", "TOPOLOGIES", "Cluster", "PrimariesOnly", "Replicated", "Sentinel", "Single"]
