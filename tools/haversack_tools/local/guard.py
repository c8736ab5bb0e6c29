"""Runs a command, prints its pid, and stops it when standard input closes.

The parent holds the other end of that pipe, so the command ends even if the parent is killed.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress


def main() -> None:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr)
    with suppress(BrokenPipeError):  # The parent has died already, and the command must still be stopped.
        os.write(sys.stdout.fileno(), f"{child.pid}\n".encode())

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        child.terminate()

    threading.Thread(target=stop_with_parent, daemon=True).start()
    sys.exit(child.wait())


if __name__ == "__main__":
    main()
