"""The game's own icons, from a folder."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import FileResponse, Response

TYPES = {".png": "image/png", ".webp": "image/webp", ".svg": "image/svg+xml", ".gif": "image/gif"}
TYPES |= dict.fromkeys([".jpg", ".jpeg"], "image/jpeg")


class Icons:
    """An image's request cannot carry a token, so its address is one that only a visitor is told."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder.resolve() if folder else None
        self._secret = secrets.token_bytes(32)
        self._files: dict[str, Path] = {}

    def addresses(self, items: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
        """Returns the address of each item's icon: the file that its `icon` property or its id names."""
        files, by_name = {}, dict[str, str]()
        for path, changed_ns in self._images():
            key = hashlib.blake2s(f"{path!r} {changed_ns}".encode(), key=self._secret).hexdigest()[:32]
            files[key] = path
            for name in _names_of(str(path)):
                by_name.setdefault(name, key)
        self._files = files
        found = {}
        for item, rules in items.items():
            names = [*_names_of(str(rules["properties"].get("icon", ""))), item.casefold()]
            if known := next(filter(None, map(by_name.get, names)), None):
                found[item] = f"icons/{known}"
        return found

    async def serve(self, request: Request) -> Response:
        path = self._files.get(request.path_params["key"])
        if not (path and path.is_file()):
            return Response(status_code=404)
        headers = {"cache-control": "private, max-age=86400, immutable"}
        return FileResponse(path, media_type=TYPES[path.suffix.lower()], headers=headers)

    def _images(self) -> Iterator[tuple[Path, int]]:
        """Yields each with the time of its last change. Links are passed over: they may lead anywhere."""
        folders = [self._folder] if self._folder else []
        for folder in folders:
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                continue
            for entry in (each for each in entries if not each.name.startswith(".")):
                path = Path(entry)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(path)
                elif path.suffix.lower() in TYPES and entry.is_file(follow_symlinks=False):
                    yield path, entry.stat().st_mtime_ns


def _names_of(path: str) -> list[str]:
    """Returns the ends of a path, longest first, without case or ending. It may be an engine's reference."""
    *folders, name = re.split(r"[/\\]", path.casefold().strip("'\""))
    parts = [*folders[-3:], name.rpartition(".")[0] or name]
    return ["/".join(parts[start:]) for start in range(len(parts))]
