import threading
from concurrent.futures import ThreadPoolExecutor

from haversack.errors import Refused


def at_once(count, call):
    """Runs `call(0)`, `call(1)` … together, and returns each one's answer or refusal."""
    start = threading.Barrier(count)

    def run(index):
        start.wait()
        try:
            return call(index)
        except Refused as refusal:
            return refusal

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))
