"""Notices when a pack's files are saved. It polls, which also works on network drives and in containers."""

from pathlib import Path

from haversack_tools.pack.files import pack_files
from haversack_tools.pack.findings import Unreadable


class PackWatcher:
    def __init__(self, pack: Path) -> None:
        self.pack = pack
        self._reported = self._seen = self._look()

    def has_changed(self) -> bool:
        """Returns True once for each change, when two looks in a row agree, as a save may take steps."""
        before, self._seen = self._seen, self._look()
        if self._seen != before or self._seen == self._reported:
            return False
        self._reported = self._seen
        return True

    def _look(self) -> dict[Path, tuple[int, int, int]] | None:
        try:
            stats = {path: path.stat() for path in pack_files(self.pack)}
        except (OSError, Unreadable):
            return None
        return {path: (stat.st_ino, stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()}
