"""Variables that look like Haversack's settings, and are not."""

import os
import re


def forget_kubernetes_links() -> None:
    """Drops what Kubernetes sets for a Service such as haversack-inventory: NAME_PORT=tcp://host:port."""
    for name, value in list(os.environ.items()):
        if re.fullmatch(r"HAVERSACK_\w+_PORT=(tcp|udp|sctp)://.*", f"{name}={value}"):
            del os.environ[name]
