"""The guard, which keeps a local Redis or service from outliving whoever started it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from haversack_tools.local import guard


def test_the_command_is_stopped_if_the_parent_died_before_it_heard_the_pid():
    unread, announcement = os.pipe()
    os.close(unread)
    command = [sys.executable, "-IS", guard.__file__, "sleep", "600"]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=announcement, stderr=subprocess.PIPE, start_new_session=True
    ) as started:
        os.close(announcement)
        try:
            # The command holds the same pipe, so this ends only when both have.
            assert started.communicate(timeout=20)[1] == b""
        finally:
            with suppress(ProcessLookupError):
                os.killpg(started.pid, signal.SIGKILL)
