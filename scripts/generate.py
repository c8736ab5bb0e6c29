"""Writes the code that is derived from other files, or with --check fails if it is out of date.

The protos give `haversack.v1`, docs/api.md and the calls of the C# and C++ libraries. The async SDK gives its
twin, `haversack.sync`, and docs/sdk-reference.md.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import api_reference
import cpp_code
import csharp_code
import sdk_reference
from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).resolve().parent.parent
SDK = ROOT / "client" / "haversack"
REFERENCE = ROOT / "docs" / "api.md"
SDK_REFERENCE = ROOT / "docs" / "sdk-reference.md"
CPP = ROOT / "client" / "cpp" / "include" / "haversack" / "client.h"
CSHARP = ROOT / "client" / "csharp" / "Haversack" / "Runtime" / "Generated"
TOOLS = Path(sys.executable).parent

# All that truly differs between asyncio and threads is written by hand, in these files.
HANDWRITTEN = {"__init__.py", "runtime.py"}
ASYNC_TO_SYNC = [
    (r"\basync (def|with|for)\b", r"\1"),
    (r"\bawait ", ""),
    (r"\b__a(enter|exit|iter|next)__\b", r"__\1__"),
    (r"\bCoroutine\[Any, Any, (\w+)\]", r"\1"),
    (r"\bAsyncGenerator\[(.+?), None\]", r"Generator[\1, None, None]"),
    (r"\bAsync(?=[A-Z])", ""),
    (r"\bhaversack\.aio\b", "haversack.sync"),
]


def from_protos() -> dict[Path, str]:
    protos = sorted(str(path.relative_to(ROOT)) for path in (ROOT / "protos").rglob("*.proto"))
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=protos"]
        plugin = f"--plugin=protoc-gen-mypy={TOOLS / 'protoc-gen-mypy'}"
        outputs = [f"--python_out={out}", f"--grpc_python_out={out}", f"--mypy_out=quiet:{out}"]
        described = Path(out) / "descriptors"
        outputs += [f"--descriptor_set_out={described}", "--include_source_info"]
        subprocess.run([*protoc, plugin, *outputs, *protos], cwd=ROOT, check=True)
        code = {SDK / "v1" / path.name: path.read_text("utf-8") for path in Path(out).rglob("*.py*")}
        files = FileDescriptorSet.FromString(described.read_bytes())
    code[REFERENCE] = api_reference.render(files)
    code[CPP] = cpp_code.render(files)
    code |= {CSHARP / name: text for name, text in csharp_code.render(files).items()}
    return {path: text for path, text in code.items() if "_grpc" not in path.name or "Stub" in text}


def sync_twin(source: Path) -> str:
    text = source.read_text("utf-8")
    for pattern, replacement in ASYNC_TO_SYNC:
        text = re.sub(pattern, replacement, text)
    text = f"# Generated from aio/{source.name} by `make generate`. Do not edit.\n{text}"
    for tidy in (["check", "--fix-only", "--select=I,F401"], ["format"]):
        ruff = [str(TOOLS / "ruff"), *tidy, "--quiet", "--config=pyproject.toml"]
        ruff.append(f"--stdin-filename={SDK / 'sync' / source.name}")
        text = subprocess.check_output(ruff, input=text, cwd=ROOT, encoding="utf-8")
    return text


def main() -> None:
    sources = [path for path in (SDK / "aio").glob("*.py") if path.name not in HANDWRITTEN]
    wanted = from_protos() | {SDK / "sync" / source.name: sync_twin(source) for source in sources}
    on_disk = [
        *(path for path in (REFERENCE, CPP) if path.exists()),
        *CSHARP.glob("*.cs"),
        *(SDK / "v1").glob("*_pb2*"),
        *(SDK / "sync").glob("*.py"),
    ]
    present = {path: path.read_text("utf-8") for path in on_disk if path.name not in HANDWRITTEN}
    update(wanted, present)
    # The reference comes last, since it imports what has just been written.
    update({SDK_REFERENCE: sdk_reference.render()}, {SDK_REFERENCE: SDK_REFERENCE.read_text("utf-8")})


def update(wanted: dict[Path, str], present: dict[Path, str]) -> None:
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if "--check" in sys.argv and stale:
        sys.exit("Out of date; run `make generate`: " + ", ".join(path.name for path in stale))
    for path in stale:
        if path in wanted:
            path.write_text(wanted[path], "utf-8")
        else:
            path.unlink()


if __name__ == "__main__":
    main()
