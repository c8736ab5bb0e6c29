"""Converts this process's time into Redis's, so that a script can check a deadline however late it runs."""

import time

LONGEST_SOUND_READING_SECONDS = 1


class RedisClock:
    """Tracks the offset to Redis's clock. Until the first reading, it assumes this host's time."""

    def __init__(self) -> None:
        self._offset_seconds = time.time() - time.monotonic()

    def note(self, time_reply: list[bytes], asked_at: float) -> None:
        """Sets the offset from a reply to TIME, unless that was slow. A delay only makes deadlines early."""
        if (now := time.monotonic()) - asked_at < LONGEST_SOUND_READING_SECONDS:
            self._offset_seconds = int(time_reply[0]) + int(time_reply[1]) / 1e6 - now

    def ms_at(self, monotonic_seconds: float) -> int:
        """The Unix millisecond that Redis's clock shows at this value of `time.monotonic`."""
        return int((monotonic_seconds + self._offset_seconds) * 1000)

    def now_ms(self) -> int:
        """The Unix millisecond that Redis's clock shows now, without asking it."""
        return self.ms_at(time.monotonic())
