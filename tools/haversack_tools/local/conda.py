"""Fetches a program from conda-forge into the user's cache, once.

`python -m haversack_tools.local.conda stylua --check .` runs one, and `--path valkey-server 9.1` prints where
one version is.
"""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

VERSIONS = {
    "biome": "2.4.*",
    "clang-format": "22.1.*",
    "docker-compose": "2.40.*",
    "dotnet": "8.0.*",
    "grpcurl": "1.9.*",
    "mono": "6.12.*",
    "postgresql": "18.*",
    "protoc": "3.21.*",
    "redis-server": "8.8.*",
    "selene": "0.29.*",
    "stylua": "2.5.*",
}
# For a program that is not bin/NAME in the package NAME: its package, and its path there.
ELSEWHERE = {"dotnet": ("dotnet-sdk", "lib/dotnet/dotnet"), "protoc": ("libprotobuf", "bin/protoc")}


class FetchFailed(Exception):
    pass


def program(name: str, version: str = "") -> Path:
    """The path of a program, which is downloaded if need be. The default version is the one in `VERSIONS`."""
    version = version or VERSIONS[name].removesuffix(".*")
    cache = Path(os.environ.get("HAVERSACK_CACHE_DIR") or user_cache_path("haversack"))
    package, path = ELSEWHERE.get(name, (name, f"bin/{name}"))
    prefix = cache / f"{package}-{version}"
    complete = prefix / ".complete"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / f"{name}.lock"):
        if not complete.exists():
            print(f"Fetching {name} from conda-forge into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # In a process of its own: rattler's threads must not outlive it, nor meet a running event loop.
            command = [
                sys.executable,
                "-m",
                "haversack_tools.local.conda",
                "--install",
                f"{package} {version}.*",
                str(prefix),
            ]
            result = subprocess.run(command, capture_output=True, text=True)
            if not complete.exists():
                cause = result.stderr.strip().splitlines()[-1:] or ["no reason given"]
                raise FetchFailed(f"could not fetch {name} from conda-forge: {cause[0]}")
    return prefix / path


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=system)
    await rattler.install(records, target_prefix=prefix, show_progress=False)
    (prefix / ".complete").touch()


if __name__ == "__main__":
    if sys.argv[1] == "--install":
        asyncio.run(_install(sys.argv[2], Path(sys.argv[3])))
    elif sys.argv[1] == "--path":
        print(program(*sys.argv[2:]))
    else:
        sys.exit(subprocess.call([program(sys.argv[1]), *sys.argv[2:]]))
